#include "qptr/verifier.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/structure.h"

namespace qptr::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module), reporter_(module) {}

  Diagnostics Run() {
    for (const Instruction& annotation : module_.annotations()) {
      at_ = annotation;
      if (at_.op == Op::QDeclare) ExpectType(as::QDeclare(at_).declared());
    }
    for (const Instruction& global : module_.globals) Check(global, /*global=*/true);
    for (const Instruction& instruction : module_.code) Check(instruction, /*global=*/false);
    return reporter_.Finish();
  }

 private:
  // Shows the instruction itself, as the one that it was lowered from is not at fault.
  void Fail(std::string_view message) {
    Instruction shown = at_;
    if (grammar::Decode(module_.input, at_.origin).op != at_.op) shown.origin = 0;
    reporter_.Error(Problem::kMalformed, shown, std::string(message));
  }
  void Expect(bool holds, Id id, std::string_view what) {
    if (!holds) Fail(absl::StrCat(reporter_.Name(id), " is not ", what));
  }

  Instruction TypeOfValue(Id id) const { return module_.Def(module_.TypeOf(id)); }

  bool IsHeapPointerType(const Instruction& type) const {
    return type.op == Op::TypeUntypedPointerKHR &&
           (as::TypeUntypedPointerKHR(type).storage_class() == StorageClass::UniformConstant ||
            as::TypeUntypedPointerKHR(type).storage_class() == StorageClass::Image) &&
           module_.Has(Capability::DescriptorHeapEXT);
  }

  void ExpectPointer(Id id) { Expect(TypeOfValue(id).op == Op::QType, id, "a quasi-pointer"); }
  void ExpectInteger(Id id) { Expect(TypeOfValue(id).op == Op::TypeInt, id, "an integer"); }
  void ExpectType(Id id) { Expect(IsType(module_.Def(id).op), id, "a type"); }
  void ExpectValue(Id id) { Expect(module_.TypeOf(id) != 0, id, "a value"); }
  void ExpectOptionalType(Id id) {
    if (id != 0) ExpectType(id);
  }
  void ExpectOptionalLength(Id id) {
    if (id == 0) return;
    Expect(IsConstant(module_.Def(id).op) && TypeOfValue(id).op == Op::TypeInt, id,
           "an integer constant");
  }
  void ExpectAddress(Id id) {
    const as::TypeVector type(TypeOfValue(id));
    const as::TypeInt word(module_.Def(type.component_type()));
    const bool two_words = type.op == Op::TypeVector && type.component_count() == 2 &&
                           word.op == Op::TypeInt && word.width() == 32;
    Expect(type.op == Op::TypeInt || two_words, id, "an integer or a vector of two words");
  }
  void ExpectStride(uint32_t stride) {
    if (stride == 0) Fail("the stride is 0");
  }

  void Check(const Instruction& instruction, bool global) {
    at_ = instruction;
    if (at_.op == Op::Nop) return;
    const Instruction definition = module_.Def(at_.result);
    if (at_.result != 0 && (definition.op != at_.op || definition.type != at_.type ||
                            !std::ranges::equal(definition.operands(), at_.operands()))) {
      Fail("the module's definition of the result is another instruction");
    }
    if (module_.Def(at_.type).op == Op::QDeclared) Fail("a value has a qptr.declared as its type");
    if (IsTypedPointerInstruction()) {
      Fail(absl::StrCat(OpName(at_.op), " is left in a lowered module"));
    } else if (IsAtomic(at_.op)) {
      if (!IsHeapPointerType(TypeOfValue(as::PointerUse(at_).pointer())))
        ExpectPointer(as::PointerUse(at_).pointer());
    } else {
      CheckDeclaration(global);
      CheckOperation();
    }
  }

  bool IsTypedPointerInstruction() const {
    switch (at_.op) {
      case Op::TypeUntypedPointerKHR:
        return !IsHeapPointerType(at_);
      case Op::UntypedVariableKHR:
      case Op::UntypedAccessChainKHR:
      case Op::UntypedInBoundsAccessChainKHR:
      case Op::UntypedPtrAccessChainKHR:
      case Op::UntypedInBoundsPtrAccessChainKHR:
        return !IsHeapPointerType(module_.Def(at_.type));
      case Op::Load:
        return !IsHeapPointerType(TypeOfValue(as::Load(at_).pointer()));
      case Op::TypePointer:
      case Op::TypeForwardPointer:
      case Op::Variable:
      case Op::Store:
      case Op::CopyMemory:
      case Op::CopyMemorySized:
      case Op::AccessChain:
      case Op::InBoundsAccessChain:
      case Op::PtrAccessChain:
      case Op::InBoundsPtrAccessChain:
      case Op::ArrayLength:
      case Op::UntypedArrayLengthKHR:
      case Op::ConvertPtrToU:
      case Op::ConvertUToPtr:
      case Op::PtrDiff:
        return true;
      default:
        return false;
    }
  }

  void CheckDeclaration(bool global) {
    if (at_.op == Op::QType && ++pointer_types_ > 1) Fail("there is a second qptr.type");
    if (at_.op != Op::QVariable && at_.op != Op::QHeapBuffer) return;
    ExpectPointer(at_.result);
    ExpectOptionalType(as::QVariable(at_).declared_type());
    if ((as::QVariable(at_).variable_flags() & kBufferBlockVariable) != 0 &&
        as::QVariable(at_).storage_class() != StorageClass::Uniform) {
      Fail("only a Uniform variable can be a BufferBlock");
    }
    if (at_.op == Op::QHeapBuffer) return ExpectValue(as::QHeapBuffer(at_).heap_slot());
    if (!global && as::QVariable(at_).storage_class() != StorageClass::Function) {
      Fail("a variable in a function is not in the Function class");
    }
    if (as::QVariable(at_).initializer() != 0) ExpectValue(as::QVariable(at_).initializer());
    for (const Id length : as::QVariable(at_).descriptor_array_lengths())
      ExpectOptionalLength(length);
  }

  void CheckOperation() {
    switch (at_.op) {
      case Op::QIndex: {
        ExpectOptionalLength(as::QIndex(at_).length());
        const Op within = module_.Def(as::QIndex(at_).within()).op;
        Expect(as::QIndex(at_).within() == 0 || within == Op::TypeVector ||
                   within == Op::TypeVectorIdEXT || within == Op::TypeMatrix ||
                   within == Op::TypeCooperativeMatrixKHR ||
                   within == Op::TypeCooperativeMatrixNV || within == Op::TypeNodePayloadArrayAMDX,
               as::QIndex(at_).within(), "a vector or matrix type");
        [[fallthrough]];
      }
      case Op::QElement:
      case Op::QStep:
        ExpectInteger(as::QIndex(at_).index());
        [[fallthrough]];
      case Op::QOffset:
      case Op::QView:
        ExpectPointer(at_.result);
        [[fallthrough]];
      case Op::QLoad:
        return ExpectPointer(as::PointerUse(at_).pointer());
      case Op::QTyped:
        ExpectPointer(at_.result);
        ExpectPointer(as::PointerUse(at_).pointer());
        return ExpectType(as::QTyped(at_).pointee());
      case Op::QStore:
        ExpectPointer(as::PointerUse(at_).pointer());
        return ExpectValue(as::QStore(at_).value());
      case Op::QCopy:
        ExpectType(as::QCopy(at_).value_type());
        return ExpectTwoPointers();
      case Op::QCopyBytes:
        ExpectInteger(as::QCopyBytes(at_).size());
        return ExpectTwoPointers();
      case Op::PtrEqual:
      case Op::PtrNotEqual:
        return ExpectTwoPointers();
      case Op::QDifference:
        ExpectInteger(at_.result);
        ExpectStride(as::QDifference(at_).stride());
        return ExpectTwoPointers();
      case Op::QLength:
        ExpectInteger(at_.result);
        ExpectStride(as::QLength(at_).stride());
        return ExpectPointer(as::PointerUse(at_).pointer());
      case Op::QToAddress:
        ExpectAddress(at_.result);
        return ExpectPointer(as::PointerUse(at_).pointer());
      case Op::QFromAddress:
        ExpectPointer(at_.result);
        return ExpectAddress(as::QFromAddress(at_).address());
      default:
        return;
    }
  }

  void ExpectTwoPointers() {
    ExpectPointer(as::Binary(at_).left());
    ExpectPointer(as::Binary(at_).right());
  }

  const Module& module_;
  Reporter reporter_;
  Instruction at_;
  int pointer_types_ = 0;
};

}  // namespace

Diagnostics Verify(const Module& module) {
  const auto fault = internal::CheckStructure(module, internal::Dialect::kIr);
  return fault ? internal::Report(module, fault) : Verifier(module).Run();
}

}  // namespace qptr::ir
