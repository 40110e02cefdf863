#include "qptr/default_values.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr int kDeepest = 256;
constexpr size_t kMostValues = 1024;

struct Number {
  int64_t Signed() const { return static_cast<int64_t>(bits << (64 - width)) >> (64 - width); }

  uint64_t bits = 1;
  uint32_t width = 64;
};

uint64_t Divide(Op op, Number a, Number b) {
  if (b.bits == 0) return 1;
  if (op == Op::UDiv) return a.bits / b.bits;
  if (op == Op::UMod) return a.bits % b.bits;
  if (b.Signed() == -1) return op == Op::SDiv ? -a.bits : 0;
  if (op == Op::SDiv) return a.Signed() / b.Signed();
  const int64_t rest = a.Signed() % b.Signed();
  return op == Op::SMod && rest != 0 && (rest < 0) != (b.Signed() < 0) ? rest + b.Signed() : rest;
}

bool Compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::IEqual:
    case Op::LogicalEqual:
      return a.bits == b.bits;
    case Op::ULessThan:
      return a.bits < b.bits;
    case Op::UGreaterThan:
      return a.bits > b.bits;
    case Op::ULessThanEqual:
      return a.bits <= b.bits;
    case Op::UGreaterThanEqual:
      return a.bits >= b.bits;
    case Op::SLessThan:
      return a.Signed() < b.Signed();
    case Op::SGreaterThan:
      return a.Signed() > b.Signed();
    case Op::SLessThanEqual:
      return a.Signed() <= b.Signed();
    case Op::SGreaterThanEqual:
      return a.Signed() >= b.Signed();
    case Op::INotEqual:
    case Op::LogicalNotEqual:
      return a.bits != b.bits;
    default:
      return true;
  }
}

uint64_t Compute(Op op, Number a, Number b) {
  switch (op) {
    case Op::UConvert:
      return a.bits;
    case Op::SConvert:
      return a.Signed();
    case Op::SNegate:
      return -a.bits;
    case Op::Not:
    case Op::LogicalNot:
      return ~a.bits;
    case Op::IAdd:
      return a.bits + b.bits;
    case Op::ISub:
      return a.bits - b.bits;
    case Op::IMul:
      return a.bits * b.bits;
    case Op::UDiv:
    case Op::SDiv:
    case Op::UMod:
    case Op::SRem:
    case Op::SMod:
      return Divide(op, a, b);
    case Op::ShiftLeftLogical:
      return a.bits << b.bits % 64;
    case Op::ShiftRightLogical:
      return a.bits >> b.bits % 64;
    case Op::ShiftRightArithmetic:
      return a.Signed() >> b.bits % 64;
    case Op::BitwiseAnd:
    case Op::LogicalAnd:
      return a.bits & b.bits;
    case Op::BitwiseOr:
    case Op::LogicalOr:
      return a.bits | b.bits;
    case Op::BitwiseXor:
      return a.bits ^ b.bits;
    default:
      return Compare(op, a, b) ? 1 : 0;
  }
}

class Evaluator {
 public:
  explicit Evaluator(const Module& module) : module_(module) {}

  // A scalar is the same in every lane.
  Number Lane(Id id, uint32_t lane) {
    if (const auto known = values_.find({id, lane}); known != values_.end()) return known->second;
    if (depth_ == kDeepest || values_.size() >= kMostValues) return {};
    const Instruction constant = module_.Def(id);
    const Instruction type = module_.Def(constant.type);
    const as::NumberType scalar(
        type.op == Op::TypeVector ? module_.Def(as::SequenceType(type).element_type()) : type);
    const uint32_t width = scalar.op == Op::TypeBool  ? 1
                           : scalar.op == Op::TypeInt ? std::clamp(scalar.width(), 1U, 64U)
                                                      : 64;
    ++depth_;
    const uint64_t bits = Bits(constant, lane);
    --depth_;
    return values_[{id, lane}] = {bits << (64 - width) >> (64 - width), width};
  }

 private:
  uint64_t Bits(const Instruction& constant, uint32_t lane) {
    switch (constant.op) {
      case Op::Constant:
      case Op::SpecConstant:
        return as::Scalar(constant).bits();
      case Op::ConstantNull:
      case Op::ConstantFalse:
      case Op::SpecConstantFalse:
        return 0;
      case Op::ConstantComposite:
      case Op::SpecConstantComposite:
        return Lane(constant[lane], 0).bits;
      case Op::SpecConstantOp:
        return Operation(as::SpecConstantOp(constant), lane);
      default:
        return 1;
    }
  }

  uint64_t Operation(const as::SpecConstantOp& operation, uint32_t lane) {
    const auto argument = [&](size_t number) {
      return operation[as::SpecConstantOp::kOpcode + 1 + number];
    };
    switch (operation.opcode()) {
      case Op::CompositeExtract: {
        // Constant composites list their parts, which leaves the last index for a lane.
        Id composite = argument(0);
        for (size_t index = 1; index + 1 < operation.arguments().size(); ++index)
          composite = module_.Def(composite)[argument(index)];
        return Lane(composite, argument(operation.arguments().size() - 1)).bits;
      }
      case Op::CompositeInsert:
        return Lane(argument(lane == argument(2) ? 0 : 1), lane).bits;
      case Op::VectorShuffle: {
        const uint32_t first =
            as::TypeVector(module_.Def(module_.TypeOf(argument(0)))).component_count();
        const uint32_t chosen = argument(size_t{2} + lane);
        return (chosen < first ? Lane(argument(0), chosen) : Lane(argument(1), chosen - first))
            .bits;
      }
      case Op::Select:
        return Lane(argument(Lane(argument(0), lane).bits != 0 ? 1 : 2), lane).bits;
      default: {
        const Number first = Lane(argument(0), lane);
        return Compute(operation.opcode(), first, Lane(argument(1), lane));
      }
    }
  }

  const Module& module_;
  absl::flat_hash_map<std::pair<Id, uint32_t>, Number> values_;
  int depth_ = 0;
};

}  // namespace

uint64_t DefaultValue(const Module& module, Id constant) {
  const as::Scalar scalar(module.Def(constant));
  if (scalar.op == Op::Constant || scalar.op == Op::SpecConstant) return scalar.bits();
  return Evaluator(module).Lane(constant, 0).bits;
}

}  // namespace qptr::ir
