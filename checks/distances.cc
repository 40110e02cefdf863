#include "checks/distances.h"

#include <optional>

#include "qptr/operations.h"

namespace qptr::ir::checks {

Distances::Distances(Builder& builder)
    : builder_(builder),
      form_(builder.module().model.pointer_size == 4  ? kWord
            : builder.module().Has(Capability::Int64) ? kLong
                                                      : kPair) {}

Id Distances::type() { return form_ == kPair ? builder_.WordPair() : builder_.Uint(8 * size()); }

Id Distances::Join(Id low, Id high) {
  return builder_.Emit(Op::CompositeConstruct, type(), {low, high});
}

Id Distances::WordOf(Id pair, uint32_t number) {
  const Instruction definition = builder_.module().Def(pair);
  return definition.op == Op::CompositeConstruct ? definition[number]
                                                 : builder_.Extract(builder_.Uint(), pair, number);
}

Id Distances::Add(Id a, Id b) {
  if (form_ != kPair) return builder_.Emit(Op::IAdd, type(), {a, b});
  const Id low = builder_.Emit(Op::IAddCarry, TwoWords(), {WordOf(a, 0), WordOf(b, 0)});
  const Id first = WordOf(a, 1);
  const Id high = builder_.Apply2(Op::IAdd, first, WordOf(b, 1));
  const Id carried = builder_.Apply2(Op::IAdd, high, WordOf(low, 1));
  return Join(WordOf(low, 0), carried);
}

Distance Distances::FromWord(Id word) {
  return {form_ == kPair ? Join(word, builder_.Constant(0)) : builder_.Resize(type(), word, false)};
}

Distance Distances::Step(Distance from, Id index, uint32_t stride) {
  if (const std::optional<int64_t> constant = ConstantValue(builder_.module(), index))
    return {from.value, from.constant + static_cast<uint64_t>(*constant) * stride};
  Id bytes = builder_.Resize(form_ == kPair ? builder_.Uint() : type(), index, /*is_signed=*/true);
  if (form_ == kPair) {
    const Id product =
        builder_.Emit(Op::SMulExtended, TwoWords(), {bytes, builder_.Constant(stride)});
    const Id low = WordOf(product, 0);
    bytes = Join(low, WordOf(product, 1));
  } else if (stride != 1) {
    bytes = builder_.Emit(Op::IMul, type(), {bytes, builder_.Constant(type(), stride)});
  }
  return {from.value != 0 ? Add(from.value, bytes) : bytes, from.constant};
}

Id Distances::Whole(Distance distance) {
  if (distance.value != 0 && distance.constant == 0) return distance.value;
  Id constant = 0;
  if (form_ == kPair) {
    const Id low = builder_.Constant(static_cast<uint32_t>(distance.constant));
    constant = Join(low, builder_.Constant(static_cast<uint32_t>(distance.constant >> 32)));
  } else {
    constant = builder_.Constant(type(), static_cast<int64_t>(distance.constant));
  }
  return distance.value != 0 ? Add(distance.value, constant) : constant;
}

Id Distances::LowWord(Distance distance) {
  const auto constant = static_cast<uint32_t>(distance.constant);
  if (distance.value == 0) return builder_.Constant(constant);
  const Id low = form_ == kPair ? WordOf(distance.value, 0)
                                : builder_.Resize(builder_.Uint(), distance.value, false);
  return builder_.Apply(Op::IAdd, low, constant);
}

Id Distances::HighWord(Id whole) {
  if (form_ == kWord) return builder_.Constant(0);
  return WordOf(builder_.Bitcast(builder_.WordPair(), whole), 1);
}

Id Distances::IsAbove(Id whole, Id word) {
  const Id boolean = builder_.Bool();
  if (form_ != kPair)
    return builder_.Emit(Op::UGreaterThan, boolean, {whole, FromWord(word).value});
  const Id is_long =
      builder_.Emit(Op::INotEqual, boolean, {WordOf(whole, 1), builder_.Constant(0)});
  return builder_.Emit(
      Op::LogicalOr, boolean,
      {is_long, builder_.Emit(Op::UGreaterThan, boolean, {WordOf(whole, 0), word})});
}

}  // namespace qptr::ir::checks
