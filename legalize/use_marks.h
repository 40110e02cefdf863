// Finds the values that some code uses, and removes the rest. Internal.

#ifndef QPTR_LEGALIZE_USE_MARKS_H_
#define QPTR_LEGALIZE_USE_MARKS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/id_scanner.h"
#include "qptr/module.h"

namespace qptr::ir {

class UseMarks {
 public:
  explicit UseMarks(const Module& module) : module_(module), scanner_(module) {}

  bool Has(Id id) const { return id < marks_.size() && marks_[id] == kUsed; }
  void Add(Id id);
  void AddOperands(std::span<const Instruction> users);

  // Removes the pure instructions from `first` on that `may_go`, if their results are neither
  // marked nor used by those that stay.
  void Sweep(std::vector<Instruction>& code, size_t first, absl::FunctionRef<bool(Id)> may_go);

 private:
  enum Mark : uint8_t { kUnused, kUsed };

  void Grow();
  void MarkOperands(const Instruction& user);

  const Module& module_;
  IdScanner scanner_;
  std::vector<Mark> marks_;       // By id.
  std::vector<uint32_t> unused_;  // Positions, from the last to the first.
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_USE_MARKS_H_
