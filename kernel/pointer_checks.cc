#include "kernel/pointer_checks.h"

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

bool IsChecked(Op op) {
  return ClassOf(op) == OpClass::kAtomic ||
         IsOneOf<Op::Function, Op::Phi, Op::Select, Op::FunctionCall, Op::ReturnValue,
                 Op::CopyObject, Op::PtrCastToGeneric, Op::GenericCastToPtr,
                 Op::GenericCastToPtrExplicit, Op::QToAddress, Op::GenericPtrMemSemantics,
                 Op::QFromAddress, Op::PtrEqual, Op::PtrNotEqual, Op::QDifference>(op);
}

void ReportMisplaced(const Instruction& at, Id value, bool should_be_pointer, Reporter& reporter) {
  reporter.Error(
      Problem::kMalformed, at,
      absl::StrCat(reporter.Name(value), should_be_pointer ? " is no pointer, but stands for one"
                                                           : " is a pointer where none belongs"),
      "declare each function with its parameters' and result's true types, and cast "
      "between pointers and integers");
}

}  // namespace

void CheckPointerUses(const Module& module, const CallGraph& calls, Reporter& reporter) {
  const auto is_pointer = [&](Id value) { return IsPointerType(module, module.TypeOf(value)); };
  const auto is_integer = [&](Id value) {
    const as::TypeVector type(module.Def(module.TypeOf(value)));
    return (type.op == Op::TypeVector ? module.Def(type.component_type()).op : type.op) ==
           Op::TypeInt;
  };
  Id function = 0;
  const Positions checked = PositionsWhere<IsChecked>(module.code);
  for (const uint32_t position : FetchedAhead(module, checked)) {
    const Instruction& at = module.code[position];
    const auto expect = [&](Id value, bool should_be_pointer) {
      if (is_pointer(value) != should_be_pointer) [[unlikely]]
        ReportMisplaced(at, value, should_be_pointer, reporter);
    };
    switch (at.op) {
      case Op::Function:
        function = at.result;
        break;
      case Op::Phi:
        for (size_t operand = 0; operand < at.count; operand += 2)
          expect(at[operand], is_pointer(at.result));
        break;
      case Op::Select:
        expect(as::Select(at).object_1(), is_pointer(at.result));
        expect(as::Select(at).object_2(), is_pointer(at.result));
        break;
      case Op::FunctionCall:
        for (size_t operand = as::FunctionCall::kArguments; operand < at.count; ++operand)
          expect(at[operand], is_pointer(calls.Parameter(at, operand)));
        expect(at.result, is_pointer(as::FunctionCall(at).function()));
        break;
      case Op::ReturnValue:
        expect(as::ReturnValue(at).value(), is_pointer(function));
        break;
      case Op::CopyObject:
        expect(as::Unary(at).operand(), is_pointer(at.result));
        break;
      case Op::PtrCastToGeneric:
      case Op::GenericCastToPtr:
      case Op::GenericCastToPtrExplicit:
        expect(as::Unary(at).operand(), true);
        expect(at.result, true);
        break;
      case Op::QToAddress:
      case Op::GenericPtrMemSemantics:
        expect(as::PointerUse(at).pointer(), true);
        break;
      case Op::QFromAddress:
        expect(at.result, true);
        if (!is_integer(as::QFromAddress(at).address()))
          reporter.Error(Problem::kMalformed, at, "only an integer can be cast to a pointer");
        break;
      case Op::PtrEqual:
      case Op::PtrNotEqual:
      case Op::QDifference:
        expect(as::Binary(at).left(), true);
        expect(as::Binary(at).right(), true);
        break;
      default:  // An atomic.
        expect(as::PointerUse(at).pointer(), true);
    }
  }
}

}  // namespace qptr::ir
