#include "analyze/origin_arithmetic.h"

#include <bit>
#include <limits>
#include <optional>

#include "analyze/programs.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// Changing more bits than these is followed as any other computation is.
constexpr int64_t kLargestMask = 0xFFFF;

}  // namespace

OriginArithmetic::OriginArithmetic(const Module& module, Shapes& shapes, OriginGraph& graph,
                                   OriginValues& values)
    : module_(module),
      shapes_(shapes),
      graph_(graph),
      values_(values),
      pointer_size_(shapes.pointer_size()),
      declares_addresses_(MaySpellAddresses(module)) {}

// The offsets that `index * stride` may have.
Offsets OriginArithmetic::Scaled(Id index, uint32_t stride) const {
  const Offsets values = KnownValues(module_, index);
  const int64_t period = int64_t{values.stride} * stride;
  const Offsets start = Offsets::Exactly(SaturatingMultiply(values.anchor, stride));
  if (values.IsExact()) return start;
  return period > std::numeric_limits<int32_t>::max()
             ? Offsets::MultiplesOf(stride)
             : start + Offsets::MultiplesOf(static_cast<uint32_t>(period));
}

void OriginArithmetic::ConstrainStep(const Instruction& step) {
  OriginRule rule{OriginRule::kStep};
  Node index = 0;
  if (step.op == Op::QOffset) {
    rule.delta = Offsets::Exactly(Saturate(OffsetOperand(step)));
  } else if (ConstantValue(module_, step[1])) {
    rule.delta = Scaled(step[1], step[2]);
  } else if (step.op == Op::QIndex && step[3] != 0) {
    rule.delta = Offsets::Run(step[2], step[4] != 0 ? 0 : step[3]);
  } else {
    rule.delta = step.op == Op::QIndex ? Offsets::Run(step[2], 0) : Scaled(step[1], step[2]);
    if (step[2] == 1 || declares_addresses_) rule.options = OriginRule::kAddsAddress;
    if (pointer_size_ == 4) rule.options |= OriginRule::kWord;
    index = NodeOf(step[1]);
  }
  graph_.Define(NodeOf(step.result), rule, NodeOf(step[0]), index);
}

void OriginArithmetic::ConstrainConversion(const Instruction& conversion) {
  const Id source = conversion[0];
  const Shape& to = shapes_.Of(conversion.type);
  const Shape& from = ShapeOf(source);
  const Node result = NodeOf(conversion.result);
  const bool is_split = pointer_size_ == 8;
  if (from.IsWordPair() && to.IsLeaf())
    return graph_.Derive(result, values_.combine(), NodeOf(source), NodeOf(source) + 1);
  if (from.IsLeaf() && to.IsWordPair()) {
    graph_.Derive(result, is_split ? OriginRule::kLowWord : OriginRule::kCopy, NodeOf(source));
    return graph_.Derive(result + 1, OriginRule::kHighWord, NodeOf(source));
  }
  if (from.scalar_size == to.scalar_size ||
      (!is_split && from.scalar_size + to.scalar_size == 12 && from.scalars == to.scalars)) {
    return values_.Copy(conversion.result, source, OriginRule::kChoose);
  }
  OriginRule::Kind kind = OriginRule::kScramble;
  // No shift shows that pieces have become an address of four bytes again, so they stay marked.
  if (from.scalars == to.scalars && from.scalar_size < to.scalar_size && pointer_size_ != 4)
    kind = OriginRule::kWiden;
  if (from.scalars == to.scalars && from.scalar_size == 8 && to.scalar_size == 4)
    kind = OriginRule::kLowWord;
  const Node converted = graph_.Derived({kind}, values_.Any(source));
  // Narrow numbers side by side may be an address.
  const bool gathers = from.scalars > to.scalars && to.scalar_size == 8;
  values_.Fill(conversion.result,
               gathers ? graph_.Derived(values_.combine(), converted, converted) : converted);
}

uint8_t OriginArithmetic::OptionsOf(const Shape& result) const {
  if (result.scalar_size < pointer_size_) return OriginRule::kHalf;
  return result.scalar_size == 4 ? OriginRule::kWord : 0;
}

void OriginArithmetic::ConstrainSum(Node result, Id a, Id b, bool subtracts) {
  const uint8_t options = OptionsOf(ShapeOf(a));
  const auto add = [&](OriginRule::Kind kind, Id first, Id second, const Offsets& delta) {
    graph_.Derive(result, {.kind = kind, .options = options, .delta = delta}, NodeOf(first),
                  NodeOf(second));
  };
  if (subtracts) return add(OriginRule::kSubtract, a, b, -KnownValues(module_, b));
  add(OriginRule::kAdd, a, b, KnownValues(module_, b));
  add(OriginRule::kAdd, b, a, KnownValues(module_, a));
}

// Tagging and aligning. False if the instruction is neither.
bool OriginArithmetic::ConstrainLowBits(const Instruction& bitwise) {
  for (const size_t side : {0, 1}) {
    const Offsets constant = KnownValues(module_, bitwise[1 - side]);
    const int64_t changed = bitwise.op == Op::BitwiseAnd ? ~constant.anchor : constant.anchor;
    if (!constant.IsExact() || changed < 0 || changed > kLargestMask) continue;
    const auto bits = static_cast<uint32_t>(changed);
    const uint32_t alignment = std::bit_ceil(bits + 1);
    graph_.Derive(NodeOf(bitwise.result),
                  {.kind = OriginRule::kLowBits,
                   .alignment = alignment,
                   .kept = (alignment - 1) & (bitwise.op == Op::BitwiseXor ? ~0U : ~bits),
                   .flipped = bitwise.op == Op::BitwiseAnd ? 0 : bits},
                  NodeOf(bitwise[side]));
    masked_.emplace_back(bitwise[side], alignment);
    return true;
  }
  return false;
}

// How many bits wider than its operands the number in a result may be.
int8_t OriginArithmetic::ShiftOf(const Instruction& instruction) {
  const Shape& result = shapes_.Of(instruction.type);
  const as::Binary operands(instruction);
  const std::optional<int64_t> right = ConstantValue(module_, operands.right());
  const auto amount = static_cast<int8_t>(right.value_or(0) & 63);
  if (result.has_bool) return -64;
  if (instruction.op == Op::ShiftRightLogical || instruction.op == Op::ShiftRightArithmetic)
    return static_cast<int8_t>(-amount);
  if (result.scalar_size < 8) return 0;
  switch (instruction.op) {
    case Op::ShiftLeftLogical:
      return right ? amount : int8_t{64};
    case Op::IMul: {
      // A product of two indices is still an index.
      const int64_t factor = right.value_or(ConstantValue(module_, operands.left()).value_or(1));
      return static_cast<int8_t>(std::bit_width<uint64_t>(factor < 0 ? ~factor : factor));
    }
    case Op::BitFieldInsert:
    case Op::BitReverse:
      return 64;
    default:
      return 0;
  }
}

OriginRule OriginArithmetic::RuleOf(const Instruction& instruction) {
  const Op op = instruction.op;
  OriginRule rule{OriginRule::kCompute, OptionsOf(shapes_.Of(instruction.type)),
                  ShiftOf(instruction)};
  if (op == Op::BitwiseXor || op == Op::Not || op == Op::SNegate || op == Op::IAdd ||
      op == Op::ISub) {
    rule.options |= OriginRule::kInvertible;
  }
  return rule;
}

bool OriginArithmetic::ConstrainArithmetic(const Instruction& instruction) {
  const Node node = NodeOf(instruction.result);
  const Shape& operand = ShapeOf(instruction[0]);
  if (node == 0 || !operand.IsLeaf() || operand.size < 4) return false;
  switch (instruction.op) {
    case Op::IAddCarry:
    case Op::ISubBorrow:
      if (values_.Of(instruction.result).count != 2) return false;
      graph_.Derive(node + 1, {.kind = OriginRule::kCompute, .shift = -64}, NodeOf(instruction[0]),
                    NodeOf(instruction[1]));
      [[fallthrough]];
    case Op::IAdd:
    case Op::ISub:
      ConstrainSum(node, instruction[0], instruction[1],
                   instruction.op == Op::ISub || instruction.op == Op::ISubBorrow);
      return true;
    case Op::QDifference: {
      const Node bytes = graph_.AddNodes(1);
      ConstrainSum(bytes, instruction[0], instruction[1], /*subtracts=*/true);
      graph_.Derive(node, RuleOf(instruction), bytes);
      return true;
    }
    default:
      return ConstrainLowBits(instruction);
  }
}

}  // namespace qptr::ir
