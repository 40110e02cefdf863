#include "lower/pointer_uses.h"

#include "absl/strings/str_cat.h"
#include "lower/chain_operands.h"

namespace qptr::ir {

void PointerUses::Expect(Id value, bool is_pointer) {
  if (types_.IsPointer(value) == is_pointer) return;
  lowering_.reporter.Error(
      Problem::kMalformed, at_,
      absl::StrCat(lowering_.reporter.Name(value), is_pointer ? " is no pointer, but stands for one"
                                                              : " is a pointer where none belongs"),
      "convert between pointers and integers with OpConvertUToPtr, OpConvertPtrToU or OpBitcast");
}

void PointerUses::ExpectAsPart(Id value, Id composite_type, Words indices) {
  // A vector of pointers may be made of shorter ones.
  if (lowering_.module.Def(composite_type).op == Op::TypeVector && !types_.IsPointer(value)) return;
  const Shape& composite = lowering_.shapes.Of(composite_type);
  Expect(value, composite.has_pointer && composite.PartAt(indices).kind == Shape::kPointer);
}

void PointerUses::ExpectConversion(Id pointer, Id integer) {
  Expect(pointer, true);
  const Module& module = lowering_.module;
  const Instruction type = module.Def(module.TypeOf(integer));
  if ((type.op == Op::TypeVector ? module.Def(type[0]) : type).op == Op::TypeInt) return;
  lowering_.reporter.Error(
      Problem::kMalformed, at_,
      absl::StrCat(lowering_.reporter.Name(integer), " is no integer, and so no address"),
      "use an integer, or a vector of two 32-bit integers");
}

void PointerUses::Check(const Instruction& instruction, Id function) {
  at_ = instruction;
  const Id result = at_.result;
  switch (at_.op) {
    case Op::Phi:
      for (size_t operand = 0; operand < at_.count; operand += 2)
        Expect(at_[operand], types_.IsPointer(result));
      return;
    case Op::Select:
      Expect(at_[1], types_.IsPointer(result));
      return Expect(at_[2], types_.IsPointer(result));
    case Op::CopyObject:
      return Expect(at_[0], types_.IsPointer(result));
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
    case Op::GenericCastToPtrExplicit:
      Expect(at_[0], true);
      return Expect(result, true);
    case Op::FunctionCall:
      for (size_t operand = 1; operand < at_.count; ++operand)
        Expect(at_[operand], types_.IsPointer(lowering_.calls().Parameter(at_, operand)));
      return Expect(result, types_.IsPointer(at_[0]));
    case Op::ReturnValue:
      return Expect(at_[0], types_.IsPointer(function));
    case Op::PtrEqual:
    case Op::PtrNotEqual:
    case Op::PtrDiff:
      return Expect(at_[1], types_.IsPointer(at_[0]));
    case Op::CompositeExtract:
      return ExpectAsPart(result, lowering_.module.TypeOf(at_[0]), at_.operands(1));
    case Op::CompositeInsert:
      return ExpectAsPart(at_[0], at_.type, at_.operands(2));
    case Op::CompositeConstruct:
    case Op::ConstantComposite:
    case Op::SpecConstantComposite:
      for (uint32_t part = 0; part < at_.count; ++part)
        ExpectAsPart(at_[part], at_.type, Words(&part, 1));
      return;
    case Op::ConvertPtrToU:
      return ExpectConversion(at_[0], result);
    case Op::ConvertUToPtr:
      return ExpectConversion(result, at_[0]);
    case Op::Bitcast:
      if (types_.IsPointer(result) == types_.IsPointer(at_[0])) return;
      return types_.IsPointer(result) ? ExpectConversion(result, at_[0])
                                      : ExpectConversion(at_[0], result);
    default:
      if (IsChain(at_.op) && (types_.IsPointer(at_[0]) || types_.IsPointer(at_[1])))
        Expect(result, true);
  }
}

}  // namespace qptr::ir
