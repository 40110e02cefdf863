// Finds the parts of Function variables that can become values, and are worth it. Internal.

#ifndef QPTR_SIMPLIFY_SLOTS_H_
#define QPTR_SIMPLIFY_SLOTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyze/leaves.h"
#include "analyze/offsets.h"
#include "qptr/function_view.h"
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

// A load or a store at one known place in a variable.
struct SlotAccess {
  uint32_t position = 0;  // In the module's code.
  Id variable = 0;
  int64_t offset = 0;
  const Shape* shape = nullptr;
};

// Of one function at a time. A variable has slots if its address is only accessed through, and it
// holds a pointer, a handle, an integer that becomes a pointer, a constant that chooses one of
// those, or a converted Kernel's integer of 64 bits.
class Slots {
 public:
  Slots(Module& module, LeafGraph& leaves) : module_(module), leaves_(leaves) {}

  // Turns to another function, and says whether it has any slots.
  bool Analyze(FunctionRange function);

  // By variable, and then by offset.
  const std::vector<Slot>& all() const { return slots_; }
  // These are in the order of the code, and only about the variables that have slots.
  const std::vector<Id>& pointers() const { return promoted_pointers_; }
  const std::vector<SlotAccess>& accesses() const { return accesses_; }
  // The places of the debug information that may name such a pointer.
  const std::vector<uint32_t>& descriptions() const { return descriptions_; }

  // Whether a pointer leads into a variable that has slots.
  bool Has(Id pointer) const;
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
    Id id = 0;
    uint32_t variable = 0;  // In `variables_`.
    Offsets offsets;
  };
  // A load, a store, or a variable with an initializer.
  struct Use {
    uint32_t position = 0;
    uint32_t pointer = 0;  // In `pointers_`.
    const Shape* shape = nullptr;
  };
  struct Piece {
    bool operator==(const Piece&) const = default;

    Id variable = 0;
    int64_t begin = 0;
    int64_t end = 0;
    const Shape* shape = nullptr;  // Null for bytes that have to stay in memory.
  };
  struct Variable {
    bool IsUndecided() const { return !escapes && !is_wanted; }
    bool MaySteer() const { return IsUndecided() && is_constant && stores == 1; }

    Id id = 0;
    bool escapes = false;
    bool is_wanted = false;
    bool is_constant = true;
    uint32_t stores = 0;
    uint32_t latest_piece = 0;  // In `pieces_`, from 1.
    uint32_t first_slot = 0, slots = 0;
  };
  // Why a value has been followed back.
  enum Purpose : uint8_t { kAddress = 1, kSteering = 2 };

  // From 1; zero if it leads into none of the function's variables.
  uint32_t NumberOf(Id pointer) const { return pointer < numbers_.size() ? numbers_[pointer] : 0; }
  // Of a pointer that has a number.
  uint32_t VariableOf(Id pointer) const { return pointers_[numbers_[pointer] - 1].variable; }

  void Clear();
  void AddVariable(uint32_t position);
  void Derive(const Instruction& derivation);
  void Visit(uint32_t position);
  void AddUse(uint32_t position, const Access& access, Id stored);
  void FindWanted(std::span<const Instruction> function);
  void FollowBack(Id value, Purpose purpose);
  void AddPieces(const Use& use);
  void MakeSlots();

  Module& module_;
  LeafGraph& leaves_;
  // By id. A function costs only as much as its own entries.
  std::vector<uint32_t> numbers_;
  std::vector<uint8_t> purposes_;
  std::vector<Id> followed_;  // Those with a purpose, in this function.

  std::vector<Variable> variables_;
  std::vector<Pointer> pointers_;
  std::vector<Use> uses_;
  std::vector<Piece> pieces_;

  std::vector<Slot> slots_;
  std::vector<Id> promoted_pointers_;
  std::vector<SlotAccess> accesses_;
  std::vector<uint32_t> descriptions_;
};

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_SLOTS_H_
