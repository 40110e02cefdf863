// Gives the indices of a chain. Internal.

#ifndef QPTR_LIFT_INDICES_H_
#define QPTR_LIFT_INDICES_H_

#include <array>
#include <cstdint>

#include "analyze/paths.h"
#include "qptr/builder.h"

namespace qptr::ir {

class Indices {
 public:
  explicit Indices(Builder& builder) : builder_(builder) {}

  // As Builder::Index. Most are small and declared already, and need none of its hash tables.
  Id Constant(int64_t value);
  // Appends those of a direct path.
  void Append(const Path& path, Operands& indices);

 private:
  void FindSmall();

  Builder& builder_;
  bool found_small_ = false;
  std::array<Id, 64> small_ = {};  // By value.
};

}  // namespace qptr::ir

#endif  // QPTR_LIFT_INDICES_H_
