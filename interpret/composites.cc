#include "interpret/arithmetic.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

namespace as = ir::as;

using ir::Op;

Value PartAt(Value value, ir::Words indices) {
  for (const uint32_t index : indices) value = value.Part(index);
  return value;
}

void FillUndefined(const Value& value, uint64_t undefined) {
  if (value.shape == nullptr) return;
  size_t next = 0;
  ForEachLeaf(*value.shape, 0, [&](const ir::Shape& leaf, int64_t) {
    const uint32_t bits = BitsOf(*value.module, leaf);
    value.Put(next++, {bits <= 64 ? Truncate(undefined, bits) : 0});
  });
}

void Bitcast(const Value& from, const Value& to) {
  for (size_t i = 0; i < to.size(); ++i) {
    Scalar joined;
    for (uint32_t bit = 0; bit < to.width; bit += from.width) {
      const size_t position = i * to.width + bit;
      const Scalar piece = from[position / from.width];
      joined.bits |= piece.bits >> position % from.width << bit;
      if (!joined.provenance) joined.provenance = piece.provenance;
    }
    to.Set(i, joined.bits, joined.provenance);
  }
}

void Shuffle(const Operation& operation) {
  const Value a = operation[as::VectorShuffle::kVector1],
              b = operation[as::VectorShuffle::kVector2];
  size_t next = 0;
  for (const uint32_t component : operation.operands(2)) {
    const Scalar chosen = component < a.size()              ? a[component]
                          : component < a.size() + b.size() ? b[component - a.size()]
                                                            : Scalar{operation.undefined};
    operation.result.Set(next++, chosen.bits, chosen.provenance);
  }
}

}  // namespace

bool MoveValues(const Operation& operation) {
  const Value& result = operation.result;
  switch (operation.op) {
    case Op::Constant:
    case Op::SpecConstant:
      result.Set(0, uint64_t{operation.instruction[1]} << 32 | operation.instruction[0]);
      break;
    case Op::ConstantTrue:
    case Op::SpecConstantTrue:
      result.Set(0, 1);
      break;
    case Op::ConstantFalse:
    case Op::SpecConstantFalse:
    case Op::ConstantNull:
      break;  // Scalars start as zero.
    case Op::Undef:
      FillUndefined(result, operation.undefined);
      break;
    case Op::ConstantComposite:
    case Op::SpecConstantComposite:
    case Op::CompositeConstruct: {
      size_t next = 0;
      for (const ir::Id id : operation.operands()) {
        if (next >= result.size()) break;
        result.Assign(operation.registers[id], next);
        next += operation.registers[id].size();
      }
      break;
    }
    case Op::ConstantCompositeReplicateEXT:
    case Op::SpecConstantCompositeReplicateEXT:
    case Op::CompositeConstructReplicateEXT: {
      const Value part = operation[0];
      for (size_t at = 0; part.size() != 0 && at < result.size(); at += part.size()) {
        result.Assign(part, at);
      }
      break;
    }
    case Op::CopyObject:
    case Op::CopyLogical:
    case Op::ExpectKHR:
    case Op::FreezeKHR:
    case Op::ArithmeticFenceEXT:
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
    case Op::QTyped:
    case Op::QView:
      result.Assign(operation[as::Unary::kOperand]);
      break;
    case Op::CompositeExtract:
      result.Assign(PartAt(operation[as::CompositeExtract::kComposite], operation.operands(1)));
      break;
    case Op::CompositeInsert:
      result.Assign(operation[as::CompositeInsert::kComposite]);
      PartAt(result, operation.operands(2)).Assign(operation[as::CompositeInsert::kObject]);
      break;
    case Op::VectorExtractDynamic:
      FillUndefined(result, operation.undefined);
      result.Assign(operation[as::VectorExtractDynamic::kVector].Part(
          operation[as::VectorExtractDynamic::kIndex].Unsigned()));
      break;
    case Op::VectorInsertDynamic:
      result.Assign(operation[as::VectorInsertDynamic::kVector]);
      result.Put(operation[as::VectorInsertDynamic::kIndex].Unsigned(),
                 operation[as::VectorInsertDynamic::kComponent][0]);
      if (operation[as::VectorInsertDynamic::kIndex].Unsigned() >= result.size())
        FillUndefined(result, operation.undefined);
      break;
    case Op::VectorShuffle:
      Shuffle(operation);
      break;
    case Op::Select: {
      const Value condition = operation[as::Select::kCondition],
                  a = operation[as::Select::kObject1], b = operation[as::Select::kObject2];
      for (size_t i = 0; i < result.size(); ++i) {
        result.Put(i, condition.Unsigned(i) != 0 ? a[i] : b[i]);
      }
      break;
    }
    case Op::ConvertPtrToU:  // Lowering leaves these two in a Kernel's OpSpecConstantOp.
    case Op::ConvertUToPtr:
      result.Set(0, operation[as::Unary::kOperand].Unsigned());
      break;
    case Op::Bitcast:
      Bitcast(operation[as::Bitcast::kOperand], result);
      break;
    default:
      return false;
  }
  return true;
}

}  // namespace qptr::interpret
