#include "io/blame.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/match.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operands.h"
#include "qptr/operations.h"

namespace qptr {
namespace {

using ir::Op;

bool Mentions(std::string_view complaint, std::initializer_list<std::string_view> topics) {
  return std::ranges::any_of(
      topics, [&](std::string_view topic) { return absl::StrContains(complaint, topic); });
}

// Whether the types of this memory, and the ways into it, are qptr's to get right.
bool IsChosenMemory(const ir::Module& module, ir::Id pointer) {
  const ir::StorageClass storage =
      ir::as::TypePointer(module.Def(module.TypeOf(pointer))).storage_class();
  return ir::IsLocalClass(storage) || ir::IsBufferClass(storage) ||
         storage == ir::StorageClass::Workgroup ||
         storage == ir::StorageClass::PhysicalStorageBuffer;
}

}  // namespace

bool IsOwnFault(const ir::Module& module, const ir::Instruction& at, std::string_view complaint) {
  const ir::Instruction given = at.origin != 0 && at.origin < module.input.size()
                                    ? ir::grammar::Decode(module.input, at.origin)
                                    : ir::Instruction();
  if (module.TargetsKernel()) return given.op == Op::Nop && !ir::IsType(at.op);
  // A loose input need keep no rule of layout.
  if (Mentions(complaint, {"layout rules", "explicitly laid out", "explicit layout"})) return true;
  // These go from the input's instruction into whatever it becomes.
  if (Mentions(complaint, {"MakePointer", "NonPrivatePointer", "BuiltIn", "execution model"}) ||
      (ir::IsAtomic(given.op) && Mentions(complaint, {"Scope", "Semantics"})) ||
      (given.result != 0 && given.result == at.result && Mentions(complaint, {"Result Type"}))) {
    return false;
  }
  switch (at.op) {
    case Op::Variable:
    case Op::UntypedVariableKHR:
    case Op::TypeStruct:
    case Op::TypeArray:
    case Op::TypeRuntimeArray:
    case Op::TypePointer:
    case Op::TypeFunction:
      return false;  // A new one has the class, the parts and the decorations of one of the
                     // input's.
    case Op::Load:
    case Op::Store:
      return IsChosenMemory(module, ir::as::PointerUse(at).pointer()) &&
             Mentions(complaint, {"does not match", "Aligned", "logical pointer"});
    case Op::AccessChain:
    case Op::PtrAccessChain:
    case Op::UntypedAccessChainKHR:
    case Op::UntypedPtrAccessChainKHR:
      return IsChosenMemory(module, at.result);
    default:
      return given.op != at.op;
  }
}

}  // namespace qptr
