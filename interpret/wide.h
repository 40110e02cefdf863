// Integers of more than 64 bits. Internal.
//
// The Scalar of one holds its number in a table, so that it moves as any other does.

#ifndef QPTR_INTERPRET_WIDE_H_
#define QPTR_INTERPRET_WIDE_H_

#include <bitset>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "interpret/program.h"
#include "interpret/supervisor.h"
#include "interpret/value.h"

namespace qptr::interpret {

class WideIntegers {
 public:
  static constexpr uint32_t kMostBits = 1024;
  using Bits = std::bitset<kMostBits>;

  WideIntegers(const Program& program, Supervisor& supervisor)
      : program_(program), supervisor_(supervisor) {}

  // Each takes an integer of any width.
  Bits Decode(Scalar scalar, uint32_t width) const;
  Scalar Encode(const Bits& bits, uint32_t width);
  static Bits Literal(ir::Words words);

  // Whether the operation does more with such an integer than move it.
  bool Concerns(const Operation& operation) const;
  // False if it is none that this knows.
  bool Compute(const Operation& operation);

 private:
  void Bitcast(const Value& from, const Value& to);

  const Program& program_;
  Supervisor& supervisor_;
  std::vector<Bits> table_ = {Bits()};
  absl::flat_hash_map<Bits, uint64_t> numbers_ = {{Bits(), 0}};
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_WIDE_H_
