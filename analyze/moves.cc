#include "analyze/moves.h"

#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"

namespace qptr::ir {

Moves::Moves(const Module& module, Shapes& shapes) : module_(module), shapes_(shapes) {
  Id block = 0;
  for (const uint32_t at : PositionsOf<Op::Label, Op::Phi>(module.code)) {
    const Instruction& instruction = module.code[at];
    if (instruction.op == Op::Label) block = instruction.result;
    if (instruction.op == Op::Phi && IsPointer(module, instruction.result))
      blocks_[instruction.result] = block;
  }
}

// The definition of a pointer, past a cast or two.
Instruction Moves::Origin(Id pointer) const {
  constexpr int kMostCasts = 4;
  Instruction definition = module_.Def(pointer);
  for (int casts = 0; casts < kMostCasts; ++casts) {
    if (definition.op != Op::QOffset || OffsetOperand(definition) != 0) break;
    definition = module_.Def(as::QOffset(definition).base());
  }
  return definition;
}

// to[i] = from[i]
std::optional<Move> Moves::ByIndex(const Instruction& to, const Instruction& from,
                                   int64_t size) const {
  // A step is laid out as the start of an index is.
  const as::QIndex target(to);
  const as::QIndex source(from);
  const auto counts_items = [&](const as::QIndex& step) {
    // On null, the index would be the pointer.
    const Instruction base = Origin(step.base());
    return (step.op == Op::QIndex || step.op == Op::QStep) && step.stride() == size &&
           (base.op != Op::QFromAddress || !ConstantValue(module_, as::Unary(base).operand()));
  };
  if (!counts_items(target) || !counts_items(source) || target.index() != source.index())
    return std::nullopt;
  const bool is_bounded =
      to.op == Op::QIndex && target.element_count() != 0 && target.length() == 0;
  return Move{target.base(), source.base(), to.op == Op::QStep ? -kEndless : 0,
              is_bounded ? size * target.element_count() : kEndless};
}

// *to++ = *from++
std::optional<Move> Moves::ByCursors(const Instruction& to, const Instruction& from,
                                     int64_t size) const {
  constexpr size_t kOperands = 4;  // Two values, each with its block.
  if (to.count != kOperands || from.count != kOperands || !blocks_.contains(to.result) ||
      blocks_.ValueOr(to.result) != blocks_.ValueOr(from.result)) {
    return std::nullopt;
  }
  const auto advances = [&](const Instruction& phi, size_t value) {
    const as::QOffset next(Origin(phi[value]));
    return next.op == Op::QOffset && OffsetOperand(next) == size &&
           Origin(next.base()).result == phi.result;
  };
  for (const size_t back : {0, 2}) {
    const size_t other_back = from[back + 1] == to[back + 1] ? back : 2 - back;
    if (advances(to, back) && advances(from, other_back))
      return Move{to[2 - back], from[2 - other_back], 0, kEndless};
  }
  return std::nullopt;
}

// The load comes after what it shares with the store is defined, and before the store. So both see
// one value of that.
std::optional<Move> Moves::Of(const Instruction& store) const {
  const Instruction load = module_.Def(as::QStore(store).value());
  if (load.op != Op::QLoad) return std::nullopt;
  const Access write = AsAccess(module_, store);
  const Access read = AsAccess(module_, load);
  const Shape& shape = shapes_.Of(write);
  if (!Congruent(shape, shapes_.Of(read)) || shape.specialized) return std::nullopt;
  // As a value, an array would have the facts of all its elements in each.
  if (shape.IsSequence() && !shape.has_narrow && !shape.IsWordPair() &&
      shape.InsideArrays().kind != Shape::kStruct && shape.bytes == shape.extent)
    return Move{write.pointer, read.pointer, 0, shape.extent};
  if (!shape.IsLeaf()) return std::nullopt;
  const Instruction to = Origin(write.pointer);
  const Instruction from = Origin(read.pointer);
  return to.op == Op::Phi ? ByCursors(to, from, shape.size) : ByIndex(to, from, shape.size);
}

}  // namespace qptr::ir
