#include "simplify/slots.h"

#include <algorithm>
#include <utility>

#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

// A larger value stays in memory as a whole.
constexpr int64_t kMostScalars = 256;

// Each place in a type has a shape of its own for its pointer.
bool IsSame(const Shape& a, const Shape& b) {
  return &a == &b || (a.kind == Shape::kPointer && b.kind == Shape::kPointer);
}

}  // namespace

bool Slots::Analyze(FunctionRange function) {
  Clear();
  const std::span<const Instruction> code = CodeOf(module_, function);
  FetchFunction(module_, code);
  numbers_.resize(module_.bound());
  for (const uint32_t at : PositionsOf<Op::QVariable, Op::QOffset, Op::QIndex, Op::QStep>(code))
    code[at].op == Op::QVariable ? AddVariable(function.begin + at) : Derive(code[at]);
  if (variables_.empty()) return false;
  for (const uint32_t at : ScanNaming(module_, code, numbers_)) Visit(function.begin + at);
  FindWanted(code);
  for (const Use& use : uses_) AddPieces(use);
  MakeSlots();
  if (slots_.empty()) return false;
  for (const Pointer& pointer : pointers_) {
    if (variables_[pointer.variable].slots != 0) promoted_pointers_.push_back(pointer.id);
  }
  for (const Use& use : uses_) {
    const Pointer& pointer = pointers_[use.pointer];
    const Variable& variable = variables_[pointer.variable];
    if (variable.slots != 0 && pointer.offsets.IsExact() &&
        module_.code[use.position].op != Op::QVariable) {
      accesses_.push_back({use.position, variable.id, pointer.offsets.anchor, use.shape});
    }
  }
  return true;
}

void Slots::Clear() {
  for (const Pointer& pointer : pointers_) numbers_[pointer.id] = 0;
  for (const Id value : followed_) purposes_[value] = 0;
  const auto clear = [](auto&... lists) { (lists.clear(), ...); };
  clear(followed_, variables_, pointers_, uses_, pieces_);
  clear(slots_, promoted_pointers_, accesses_, descriptions_);
}

bool Slots::Has(Id pointer) const {
  return NumberOf(pointer) != 0 && variables_[VariableOf(pointer)].slots != 0;
}

std::optional<uint32_t> Slots::Find(Id variable, int64_t offset, const Shape& shape) const {
  const Variable& owner = variables_[VariableOf(variable)];
  const std::span<const Slot> own = std::span(slots_).subspan(owner.first_slot, owner.slots);
  const auto found = std::ranges::lower_bound(own, offset, {}, &Slot::offset);
  if (found == own.end() || found->offset != offset || !IsSame(*found->shape, shape))
    return std::nullopt;
  return owner.first_slot + static_cast<uint32_t>(found - own.begin());
}

bool Slots::IsTakenApart(const Shape& shape) const {
  if (shape.IsLeaf()) return false;
  const std::span<const Field> leaves = leaves_.LeavesOf(shape);
  return !leaves.empty() && leaves.front().shape != &shape && shape.scalars <= kMostScalars &&
         !shape.specialized;
}

void Slots::AddVariable(uint32_t position) {
  const Id id = module_.code[position].result;
  const VariableOp variable(module_.code[position]);
  pointers_.push_back({id, static_cast<uint32_t>(variables_.size()), {}});
  numbers_[id] = static_cast<uint32_t>(pointers_.size());
  variables_.push_back({.id = id,
                        .escapes = module_.Has(id, Decoration::Volatile) ||
                                   leaves_.shapes().Of(variable.declared).specialized});
  const Id value = variable.initializer;
  if (value != 0) AddUse(position, {.pointer = id, .type = module_.TypeOf(value)}, value);
}

void Slots::Derive(const Instruction& derivation) {
  const as::QIndex index(derivation);
  if (NumberOf(index.base()) == 0) return;
  const Pointer base = pointers_[NumberOf(index.base()) - 1];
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
  pointers_.push_back({derivation.result, base.variable, base.offsets + delta});
  numbers_[derivation.result] = static_cast<uint32_t>(pointers_.size());
}

void Slots::Visit(uint32_t position) {
  const Instruction& user = module_.code[position];
  if (IsDebugInfo(module_, user)) return descriptions_.push_back(position);
  ForEachId(module_, user, [&](size_t operand, Id id) {
    if (NumberOf(id) == 0) return;
    Variable& variable = variables_[VariableOf(id)];
    if (variable.escapes && variable.is_wanted) return;
    const bool goes_through = operand == as::PointerUse::kPointer;
    if (goes_through && (user.op == Op::QLoad || user.op == Op::QStore)) {
      AddUse(position, AsAccess(module_, user),
             user.op == Op::QStore ? as::QStore(user).value() : 0);
    } else {
      variable.escapes |= !goes_through || NumberOf(user.result) == 0;
    }
  });
}

void Slots::AddUse(uint32_t position, const Access& access, Id stored) {
  Variable& variable = variables_[VariableOf(access.pointer)];
  const Shape& shape = leaves_.shapes().Of(access);
  uses_.push_back({position, NumberOf(access.pointer) - 1, &shape});
  variable.escapes |= shape.specialized || (access.flags & kVolatileAccess) != 0 ||
                      access.memory.Has(spv::MemoryAccessMask::Volatile);
  if (variable.is_wanted) return;
  variable.is_wanted = !leaves_.LeavesOf(shape).empty();
  // As values, a kernel's sizes and indices can be narrowed.
  variable.is_wanted |=
      module_.HasFlatPointers() && shape.kind == Shape::kInteger && shape.size == 8;
  if (stored != 0) {
    ++variable.stores;
    variable.is_constant &= IsConstant(module_.Def(stored).op);
    variable.is_wanted |= module_.Def(stored).op == Op::QToAddress;
  }
}

// Starts from the addresses, conditions and indices that pointers and handles depend on.
void Slots::FindWanted(std::span<const Instruction> function) {
  if (std::ranges::none_of(variables_, &Variable::IsUndecided)) return;
  purposes_.resize(module_.bound());
  bool branches_choose = leaves_.HasLeaves(function.front().type);
  std::vector<Id> steering;
  const Positions seeds = PositionsOf<Op::QFromAddress, Op::Phi, Op::Select, Op::QIndex>(function);
  for (const uint32_t at : seeds) {
    if (function[at].op == Op::QFromAddress)
      FollowBack(as::Unary(function[at]).operand(), kAddress);
  }
  if (std::ranges::none_of(variables_, &Variable::MaySteer)) return;
  for (const uint32_t at : seeds) {
    const as::QIndex seed(function[at]);
    if (seed.op == Op::QIndex) {
      if (NumberOf(seed.base()) != 0 && variables_[VariableOf(seed.base())].is_wanted)
        steering.push_back(seed.index());
    } else if (seed.op != Op::QFromAddress && leaves_.HasLeaves(seed.type)) {
      branches_choose |= seed.op == Op::Phi;
      if (seed.op == Op::Select) steering.push_back(as::Unary(seed).operand());
    }
  }
  for (const Id value : steering) FollowBack(value, kSteering);
  if (!branches_choose) return;
  for (const uint32_t at : PositionsOf<Op::BranchConditional, Op::Switch>(function))
    FollowBack(as::Unary(function[at]).operand(), kSteering);
}

// To the variables that a value is computed from. Each value is followed once for each purpose.
void Slots::FollowBack(Id value, Purpose purpose) {
  const auto follow = [&](size_t, Id id) {
    if (id >= purposes_.size() || (purposes_[id] & purpose) != 0) return;
    purposes_[id] |= purpose;
    followed_.push_back(id);
  };
  size_t next = followed_.size();
  for (follow(0, value); next < followed_.size(); ++next) {
    const as::Unary source(module_.Def(followed_[next]));
    if (source.op == Op::QLoad && NumberOf(source.operand()) != 0) {
      Variable& variable = variables_[VariableOf(source.operand())];
      variable.is_wanted |= purpose == kAddress || variable.MaySteer();
    } else if (!IsConstant(source.op) && source.op != Op::QToAddress && IsPure(source.op)) {
      ForEachId(module_, source, follow);
    }
  }
}

void Slots::AddPieces(const Use& use) {
  const Offsets& offsets = pointers_[use.pointer].offsets;
  Variable& variable = variables_[pointers_[use.pointer].variable];
  if (!variable.is_wanted || variable.escapes) return;
  // Most variables are accessed in one way only.
  const auto add = [&](const Piece& piece) {
    if (variable.latest_piece != 0 && pieces_[variable.latest_piece - 1] == piece) return;
    pieces_.push_back(piece);
    variable.latest_piece = static_cast<uint32_t>(pieces_.size());
  };
  if (!offsets.IsExact())
    return add({variable.id, offsets.least, offsets.greatest + use.shape->extent});
  ForEachPiece(*use.shape, offsets.anchor, [&](int64_t offset, const Shape& piece) {
    // A narrow type may be for storage only, and a ray query is no value.
    const bool is_value = piece.kind == Shape::kPointer || IsHandleType(module_, piece.type) ||
                          !(piece.has_narrow || piece.has_handle || piece.has_pointer);
    if (piece.extent > 0)
      add({variable.id, offset, offset + piece.extent, is_value ? &piece : nullptr});
  });
}

// A slot is a run of overlapping pieces that are all the same.
void Slots::MakeSlots() {
  std::ranges::sort(pieces_, {},
                    [](const Piece& piece) { return std::pair(piece.variable, piece.begin); });
  for (size_t next = 0; next < pieces_.size();) {
    const Piece& first = pieces_[next];
    bool agrees = first.shape != nullptr;
    int64_t end = first.end;
    for (++next; next < pieces_.size(); ++next) {
      const Piece& piece = pieces_[next];
      if (piece.variable != first.variable || piece.begin >= end) break;
      agrees = agrees && piece.begin == first.begin && piece.shape != nullptr &&
               IsSame(*piece.shape, *first.shape);
      end = std::max(end, piece.end);
    }
    if (!agrees) continue;
    Variable& variable = variables_[VariableOf(first.variable)];
    if (variable.slots++ == 0) variable.first_slot = static_cast<uint32_t>(slots_.size());
    slots_.push_back({first.variable, first.begin, first.shape});
  }
}

}  // namespace qptr::ir
