// Finds the parts of Function variables that can become values, and are worth it. Internal.

#ifndef QPTR_SIMPLIFY_SLOTS_H_
#define QPTR_SIMPLIFY_SLOTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/leaves.h"
#include "analyze/offsets.h"
#include "qptr/module.h"
#include "qptr/operations.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Bytes that are only ever accessed all together, and as one type.
struct Slot {
  Id variable = 0;
  int64_t offset = 0;
  const Shape* shape = nullptr;
};

// Of one function. A variable has slots if its address is only accessed through, and it holds a
// pointer, a handle, an integer that becomes a pointer, a constant that chooses one of those, or a
// converted Kernel's integer of 64 bits.
class Slots {
 public:
  Slots(Module& module, LeafGraph& leaves, std::span<const Instruction> function);

  const std::vector<Slot>& all() const { return slots_; }
  // The variable that a pointer leads into, if that has slots.
  Id VariableOf(Id pointer) const;
  // The pointer's place in that variable, if it has just one.
  std::optional<int64_t> OffsetOf(Id pointer) const;
  // The number of the slot that is just these bytes.
  std::optional<uint32_t> Find(Id variable, int64_t offset, const Shape& shape) const;

  // Whether an access to such a value is one to each of its parts.
  bool IsTakenApart(const Shape& shape) const;
  // Calls `visit(offset, shape)` for each part that is taken no further apart.
  template <typename Visitor>
  void ForEachPiece(const Shape& shape, int64_t offset, const Visitor& visit) const {
    if (!IsTakenApart(shape)) return visit(offset, shape);
    for (uint32_t number = 0; number < shape.parts(); ++number)
      ForEachPiece(*shape.Part(number).shape, offset + shape.Part(number).offset, visit);
  }

 private:
  struct Pointer {
    Id variable = 0;
    Offsets offsets;
  };
  struct Piece {
    int64_t begin = 0;
    int64_t end = 0;
    const Shape* shape = nullptr;  // Null for bytes that have to stay in memory.
  };
  struct Variable {
    Id id = 0;
    std::vector<Piece> pieces;
    bool escapes = false;
    bool is_wanted = false;
    bool steers = false;
    bool is_constant = true;
    uint32_t stores = 0;
  };

  void Visit(const Instruction& instruction);
  void Derive(const Instruction& derivation, Pointer base);
  void AddAccess(const Pointer& pointer, const Access& access, Id stored);
  void FindWanted(std::span<const Instruction> function);
  void MakeSlots(Variable& variable);

  Module& module_;
  LeafGraph& leaves_;
  absl::flat_hash_map<Id, Pointer> pointers_;
  std::map<Id, Variable> variables_;
  std::vector<Slot> slots_;
  absl::flat_hash_map<std::pair<Id, int64_t>, uint32_t> numbers_;
};

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_SLOTS_H_
