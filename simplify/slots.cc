#include "simplify/slots.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// A larger value stays in memory as a whole.
constexpr int64_t kMostScalars = 256;

// Each place in a type has a shape of its own for its pointer.
bool IsSame(const Shape& a, const Shape& b) {
  return &a == &b || (a.kind == Shape::kPointer && b.kind == Shape::kPointer);
}

}  // namespace

Slots::Slots(Module& module, LeafGraph& leaves, std::span<const Instruction> function)
    : module_(module), leaves_(leaves) {
  for (const Instruction& instruction : function) Visit(instruction);
  if (variables_.empty()) return;
  // A phi may come before the pointer that it takes.
  for (const Instruction& phi : function) {
    if (phi.op == Op::Phi) Visit(phi);
  }
  FindWanted(function);
  for (auto& [id, variable] : variables_) {
    variable.is_wanted |= variable.steers && variable.is_constant && variable.stores == 1;
    const size_t before = slots_.size();
    if (variable.is_wanted && !variable.escapes) MakeSlots(variable);
    variable.is_wanted = slots_.size() > before;
  }
}

Id Slots::VariableOf(Id pointer) const {
  const auto found = pointers_.find(pointer);
  return found != pointers_.end() && variables_.at(found->second.variable).is_wanted
             ? found->second.variable
             : 0;
}

std::optional<int64_t> Slots::OffsetOf(Id pointer) const {
  if (VariableOf(pointer) == 0 || !pointers_.at(pointer).offsets.IsExact()) return std::nullopt;
  return pointers_.at(pointer).offsets.anchor;
}

std::optional<uint32_t> Slots::Find(Id variable, int64_t offset, const Shape& shape) const {
  const auto found = numbers_.find({variable, offset});
  if (found == numbers_.end() || !IsSame(*slots_[found->second].shape, shape)) return std::nullopt;
  return found->second;
}

bool Slots::IsTakenApart(const Shape& shape) const {
  const std::span<const Field> leaves = leaves_.LeavesOf(shape);
  return !leaves.empty() && leaves.front().shape != &shape && shape.scalars <= kMostScalars &&
         !shape.specialized;
}

void Slots::Derive(const Instruction& derivation, Pointer base) {
  const as::QIndex index(derivation);
  Offsets delta;
  if (derivation.op == Op::QOffset) {
    delta = Offsets::Exactly(Saturate(OffsetOperand(derivation)));
  } else if (const auto constant = ConstantValue(module_, index.index())) {
    delta = Offsets::Exactly(SaturatingMultiply(*constant, index.stride()));
  } else {
    delta = derivation.op == Op::QStep
                ? Offsets::MultiplesOf(index.stride())
                : Offsets::Run(index.stride(), index.length() != 0 ? 0 : index.element_count());
  }
  pointers_[derivation.result] = {base.variable, base.offsets + delta};
}

void Slots::AddAccess(const Pointer& pointer, const Access& access, Id stored) {
  Variable& variable = variables_[pointer.variable];
  const Shape& shape = leaves_.shapes().Of(access);
  variable.escapes |= shape.specialized || (access.flags & kVolatileAccess) != 0 ||
                      access.memory.Has(spv::MemoryAccessMask::Volatile);
  variable.is_wanted |= !leaves_.LeavesOf(shape).empty();
  // As values, a kernel's sizes and indices can be narrowed.
  variable.is_wanted |=
      module_.HasFlatPointers() && shape.kind == Shape::kInteger && shape.size == 8;
  if (stored != 0) {
    ++variable.stores;
    variable.is_constant &= IsConstant(module_.Def(stored).op);
    variable.is_wanted |= module_.Def(stored).op == Op::QToAddress;
  }
  if (!pointer.offsets.IsExact()) {
    return variable.pieces.push_back(
        {pointer.offsets.least, pointer.offsets.greatest + shape.extent});
  }
  ForEachPiece(shape, pointer.offsets.anchor, [&](int64_t offset, const Shape& piece) {
    // A narrow type may be for storage only, and a ray query is no value.
    const bool is_value = piece.kind == Shape::kPointer || IsHandleType(module_, piece.type) ||
                          !(piece.has_narrow || piece.has_handle || piece.has_pointer);
    if (piece.extent > 0)
      variable.pieces.push_back({offset, offset + piece.extent, is_value ? &piece : nullptr});
  });
}

void Slots::Visit(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::QVariable) {
    const Id id = instruction.result;
    const VariableOp variable(instruction);
    variables_[id] = {.id = id,
                      .escapes = module_.Has(id, Decoration::Volatile) ||
                                 leaves_.shapes().Of(variable.declared).specialized};
    pointers_[id] = {id, {}};
    const Id initializer = variable.initializer;
    if (initializer != 0) AddAccess({id, {}}, {.type = module_.TypeOf(initializer)}, initializer);
  }
  if (pointers_.empty() || IsDebugInfo(module_, instruction)) return;
  ForEachId(module_, instruction, [&](size_t operand, Id id) {
    const auto found = pointers_.find(id);
    if (found == pointers_.end()) return;
    const bool goes_through = operand == as::PointerUse::kPointer;
    if (goes_through && (op == Op::QOffset || op == Op::QIndex || op == Op::QStep)) {
      Derive(instruction, found->second);
    } else if (goes_through && (op == Op::QLoad || op == Op::QStore)) {
      AddAccess(found->second, AsAccess(module_, instruction),
                op == Op::QStore ? as::QStore(instruction).value() : 0);
    } else {
      variables_[found->second.variable].escapes = true;
    }
  });
}

// Goes backward from the addresses, conditions and indices that pointers and handles depend on.
void Slots::FindWanted(std::span<const Instruction> function) {
  const bool branches_choose = std::ranges::any_of(function, [&](const Instruction& merge) {
    return (merge.op == Op::Phi || merge.op == Op::Function) && leaves_.HasLeaves(merge.type);
  });
  absl::flat_hash_set<Id> steering, addresses;
  for (const Instruction& instruction : std::views::reverse(function)) {
    const Op op = instruction.op;
    const Id first = as::Unary(instruction).operand();
    const auto pointer = pointers_.find(first);
    Variable* variable =
        pointer != pointers_.end() ? &variables_[pointer->second.variable] : nullptr;
    if (op == Op::QFromAddress) addresses.insert(first);
    if (op == Op::Select ? leaves_.HasLeaves(instruction.type)
                         : branches_choose && (op == Op::BranchConditional || op == Op::Switch)) {
      steering.insert(first);
    }
    if (op == Op::QIndex && variable != nullptr && variable->is_wanted)
      steering.insert(as::QIndex(instruction).index());
    for (absl::flat_hash_set<Id>* values : {&steering, &addresses}) {
      if (!values->contains(instruction.result)) continue;
      if (op == Op::QLoad && variable != nullptr)
        (values == &steering ? variable->steers : variable->is_wanted) = true;
      if (IsPure(op) && op != Op::QToAddress)
        ForEachId(module_, instruction, [&](size_t, Id id) { values->insert(id); });
    }
  }
}

// A slot is a run of overlapping pieces that are all the same.
void Slots::MakeSlots(Variable& variable) {
  std::vector<Piece>& pieces = variable.pieces;
  std::ranges::stable_sort(pieces, {}, &Piece::begin);
  for (size_t next = 0; next < pieces.size();) {
    const Piece& first = pieces[next];
    bool agrees = first.shape != nullptr;
    int64_t end = first.end;
    for (++next; next < pieces.size() && pieces[next].begin < end; ++next) {
      const Piece& piece = pieces[next];
      agrees = agrees && piece.begin == first.begin && piece.shape != nullptr &&
               IsSame(*piece.shape, *first.shape);
      end = std::max(end, piece.end);
    }
    if (!agrees) continue;
    numbers_[{variable.id, first.begin}] = static_cast<uint32_t>(slots_.size());
    slots_.push_back({variable.id, first.begin, first.shape});
  }
}

}  // namespace qptr::ir
