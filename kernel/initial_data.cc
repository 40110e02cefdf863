#include "kernel/initial_data.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "qptr/flat_addresses.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/searches.h"

namespace qptr::ir {
namespace {

struct Scalar {
  uint64_t bits = 0;
  Id target = 0;  // The buffer, if it is made from a pointer into that.
};

class Writer {
 public:
  Writer(Module& module, Shapes& shapes, const IdMap<ProgramScopePlace>& places, Reporter& reporter)
      : module_(module), shapes_(shapes), places_(places), reporter_(reporter) {}

  InitialData Run(int64_t size) {
    data_.bytes.resize(size);
    scalars_.Reserve(module_.bound(), module_.globals.size());
    for (const Instruction& global : module_.globals) {
      if (std::optional<Scalar> scalar = Evaluate(global)) {
        scalar->bits &= ~uint64_t{0} >> (64 - BitsOf(global.result));
        scalars_[global.result] = *scalar;
      }
    }
    for (const Instruction& global : module_.globals) {
      if (!places_.contains(global.result)) continue;
      variable_ = global;
      const int64_t start = places_.ValueOr(global.result).offset;
      end_ = start + VariableOp(global).size;
      if (const Id initializer = VariableOp(global).initializer)
        Write(initializer, start, module_.limits.type_depth);
    }
    return std::move(data_);
  }

 private:
  const Shape& ShapeOf(Id value) { return shapes_.Of(module_.TypeOf(value)); }
  uint32_t BitsOf(Id value) { return 8 * std::min(ShapeOf(value).scalar_size, 8U); }
  uint64_t AddressOf(Id buffer) const {
    return ProgramScopeAddress(module_.model.pointer_size) +
           (uint64_t{TagOfProgramScopePart(module_, buffer)} << 32);
  }

  std::optional<Scalar> Operate(const as::SpecConstantOp& constant) {
    const Id first = constant[as::SpecConstantOp::kOpcode + 1],
             second = constant[as::SpecConstantOp::kOpcode + 2];
    if (!scalars_.contains(first) || (second != 0 && !scalars_.contains(second)))
      return std::nullopt;
    const Scalar a = scalars_[first], b = scalars_.ValueOr(second);
    const Id target = a.target != 0 && b.target != 0 ? 0 : std::max(a.target, b.target);
    switch (constant.opcode()) {
      case Op::Bitcast:
      case Op::UConvert:
        return a;
      case Op::SConvert: {
        const uint32_t unused = 64 - BitsOf(first);
        return Scalar{static_cast<uint64_t>(static_cast<int64_t>(a.bits << unused) >> unused),
                      a.target};
      }
      case Op::IAdd:
        return Scalar{a.bits + b.bits, target};
      case Op::ISub:
        return Scalar{a.bits - b.bits, target};
      case Op::BitwiseAnd:
        return Scalar{a.bits & b.bits, target};
      case Op::BitwiseOr:
        return Scalar{a.bits | b.bits, target};
      default:
        return std::nullopt;
    }
  }

  // Nothing for a composite, and for what the host may specialize.
  std::optional<Scalar> Evaluate(const Instruction& global) {
    if (global.type == 0 || !shapes_.Of(global.type).IsLeaf()) return std::nullopt;
    const Scalar* operand = scalars_.Find(as::Unary(global).operand());
    switch (global.op) {
      case Op::Constant:
      case Op::ConstantNull:
      case Op::ConstantFalse:
      case Op::Undef:
        return Scalar{as::Scalar(global).bits()};
      case Op::ConstantTrue:
        return Scalar{1};
      case Op::QVariable: {
        const ProgramScopePlace* place = places_.Find(global.result);
        if (place == nullptr) return std::nullopt;
        return Scalar{AddressOf(place->buffer) + place->offset, place->buffer};
      }
      case Op::QOffset:
        if (operand == nullptr) return std::nullopt;
        return Scalar{operand->bits + OffsetOperand(global), operand->target};
      case Op::QToAddress:
      case Op::QFromAddress:
        return operand != nullptr ? std::optional(*operand) : std::nullopt;
      case Op::SpecConstantOp:
        return Operate(as::SpecConstantOp(global));
      default:
        return std::nullopt;
    }
  }

  void WriteScalar(const Scalar& scalar, int64_t at, int64_t size) {
    for (int64_t byte = 0; byte < std::min<int64_t>(size, 8); ++byte)
      data_.bytes[at + byte] = static_cast<char>(scalar.bits >> 8 * byte);
    if (scalar.target == 0 || size < module_.model.pointer_size) return;
    const uint64_t offset = scalar.bits - AddressOf(scalar.target);
    data_.pointers.push_back(module_.Make(
        Op::QHolds, 0, 0,
        {places_.ValueOr(variable_.result).buffer, static_cast<uint32_t>(at), scalar.target,
         static_cast<uint32_t>(offset), static_cast<uint32_t>(offset >> 32)},
        variable_.origin));
  }

  // A constant need not agree with its type, so the recursion and the work have bounds of their
  // own.
  void Write(Id value, int64_t at, uint32_t depth) {
    const Instruction constant = module_.Def(value);
    const Shape& shape = ShapeOf(value);
    if (constant.op == Op::ConstantNull || constant.op == Op::Undef || shape.extent == 0 ||
        reporter_.failed())
      return;
    const bool is_composite =
        constant.op == Op::ConstantComposite || constant.op == Op::SpecConstantComposite;
    const auto fits = [&](uint32_t part) {
      return ShapeOf(constant[part]).extent == shape.Part(part).shape->extent;
    };
    if (at + shape.extent > end_ ||
        (is_composite && (depth == 0 || constant.count != shape.parts() ||
                          !std::ranges::all_of(std::views::iota(0U, shape.parts()), fits)))) {
      return reporter_.Error(
          Problem::kMalformed, variable_,
          "the initializer does not have the type of " + reporter_.Name(variable_.result));
    }
    if (const Scalar* scalar = scalars_.Find(value)) return WriteScalar(*scalar, at, shape.size);
    if (!is_composite) {
      return reporter_.Error(Problem::kInexpressible, variable_,
                             "the first value of " + reporter_.Name(variable_.result) +
                                 " depends on " + reporter_.Name(value) +
                                 ", which is not known until the kernel runs",
                             "store that value from a kernel");
    }
    for (uint32_t part = 0; part < constant.count; ++part)
      Write(constant[part], at + shape.Part(part).offset, depth - 1);
  }

  Module& module_;
  Shapes& shapes_;
  const IdMap<ProgramScopePlace>& places_;
  Reporter& reporter_;
  IdMap<Scalar> scalars_;
  InitialData data_;
  Instruction variable_;  // That is being written,
  int64_t end_ = 0;       // and where it ends.
};

}  // namespace

InitialData WriteInitialData(Module& module, Shapes& shapes, const IdMap<ProgramScopePlace>& places,
                             int64_t size, Reporter& reporter) {
  return Writer(module, shapes, places, reporter).Run(size);
}

}  // namespace qptr::ir
