// Sums up what each pointer names in a run.

#ifndef QPTR_INTERPRET_TRACER_H_
#define QPTR_INTERPRET_TRACER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "interpret/interpreter.h"
#include "qptr/module.h"

namespace qptr::interpret {

// All the times that one pointer named one thing.
struct Naming {
  ir::Id value = 0;
  ir::Id variable = 0;  // Or the function, or the kernel's parameter that is given the buffer.
  std::vector<ir::Id> aliases = {};        // Other variables or parameters with the same memory.
  std::optional<std::string> buffer = {};  // If the pointer is a device address.
  bool is_null = false;
  int64_t min_offset = 0, max_offset = 0;
  uint64_t stride = 0;  // The greatest common divisor of the offsets' differences.
  uint64_t count = 0;
};

class Tracer {
 public:
  static constexpr size_t kMostNamings = 1 << 20, kMostAliases = 1 << 24;

  Tracer(const ir::Module& module, const std::string& entry_point);

  // For Settings::watch.
  void See(const Sighting& pointer);

  // By ascending value, and then by variable.
  std::vector<Naming> Finish();
  // Whether some were left out, for being past either limit.
  bool overflowed() const { return overflowed_; }

 private:
  // The value, the variable, the address of the buffer, and whether it is null.
  using Key = std::tuple<ir::Id, ir::Id, uint64_t, bool>;
  struct Parameter {
    ir::Id id;
    int64_t offset;  // Of its argument, in the buffer.
  };

  void NameByParameter(uint64_t buffer, Naming& naming) const;

  absl::flat_hash_set<ir::Id> unseen_parameters_;
  std::map<uint64_t, std::vector<Parameter>> parameters_;  // By the address of their buffer.
  std::vector<ir::Id> blocks_;                             // In Workgroup memory, which they share.
  absl::flat_hash_map<Key, Naming> namings_;
  bool overflowed_ = false;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_TRACER_H_
