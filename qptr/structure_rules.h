// Internal: where each opcode may stand, and what kinds of id it takes. SPIR-V's grammar says
// neither.

#ifndef QPTR_QPTR_STRUCTURE_RULES_H_
#define QPTR_QPTR_STRUCTURE_RULES_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "qptr/grammar.h"

namespace qptr::ir::internal::rules {

enum class Kind : uint8_t { kValue, kType, kLabel, kFunction };

inline Kind KindOf(Op op) {
  if (op == Op::Label) return Kind::kLabel;
  if (op == Op::Function) return Kind::kFunction;
  return IsType(op) ? Kind::kType : Kind::kValue;
}

inline bool IsPointerType(Op op) {
  return op == Op::TypePointer || op == Op::TypeUntypedPointerKHR || op == Op::QDeclared ||
         op == Op::QType;
}

inline bool IsVariable(Op op) {
  return op == Op::Variable || op == Op::UntypedVariableKHR || op == Op::QVariable;
}

inline bool IsExtInst(Op op) { return op == Op::ExtInst || op == Op::ExtInstWithForwardRefsKHR; }

// The bulk of all code: memory accesses, arithmetic and the like, which any block may have and
// which take only values.
inline bool IsOrdinary(Op op) { return op >= Op::Load && op <= Op::AtomicXor; }

// Whether a core instruction in the code has rules beyond the kinds of its ids and being in a
// block.
inline bool HasOwnRules(Op op) {
  return IsOneOf<Op::Function, Op::FunctionParameter, Op::FunctionEnd, Op::FunctionCall, Op::Switch,
                 Op::Line, Op::ExtInst>(op);
}

inline bool MustBeGlobal(Op op) {
  switch (op) {
    case Op::TypeForwardPointer:
    case Op::TypeStructContinuedINTEL:
    case Op::ConstantCompositeContinuedINTEL:
    case Op::SpecConstantCompositeContinuedINTEL:
    case Op::GraphConstantARM:
    case Op::QHolds:
      return true;
    default:
      return IsType(op) || IsConstant(op);
  }
}

inline bool MayBeGlobal(Op op) {
  switch (op) {
    case Op::Nop:
    case Op::Undef:
    case Op::PoisonKHR:
    case Op::Line:
    case Op::NoLine:
    case Op::AsmTargetINTEL:
    case Op::AsmINTEL:
    case Op::AliasDomainDeclINTEL:
    case Op::AliasScopeDeclINTEL:
    case Op::AliasScopeListDeclINTEL:
    case Op::QToAddress:
    case Op::QFromAddress:
    case Op::QElement:
    case Op::QOffset:
    case Op::QIndex:
    case Op::QStep:
      return true;
    default:
      return MustBeGlobal(op) || IsVariable(op);
  }
}

// What an id operand must be, where the instruction leaves no choice.
inline std::optional<Kind> RequiredKind(Op op, size_t index) {
  const auto first = [&](size_t count, Kind kind) { return index < count ? kind : Kind::kValue; };
  switch (op) {
    case Op::Branch:
    case Op::SelectionMerge:
    case Op::LoopMerge:
      return Kind::kLabel;
    case Op::BranchConditional:
    case Op::Switch:
      return index == 0 ? Kind::kValue : Kind::kLabel;
    case Op::Phi:
      return index % 2 == 0 ? Kind::kValue : Kind::kLabel;
    case Op::FunctionCall:
    case Op::ConstantFunctionPointerINTEL:
    case Op::TaskSequenceCreateALTERA:
    case Op::ExecutionMode:
      return first(1, Kind::kFunction);
    case Op::EntryPoint:
      return first(2, Kind::kFunction);
    case Op::EnqueueKernel:
      return index == 6 ? Kind::kFunction : Kind::kValue;
    case Op::GetKernelNDrangeSubGroupCount:
    case Op::GetKernelNDrangeMaxSubGroupSize:
    case Op::GetKernelLocalSizeForSubgroupCount:
    case Op::CooperativeMatrixPerElementOpNV:
      return index == 1 ? Kind::kFunction : Kind::kValue;
    case Op::GetKernelWorkGroupSize:
    case Op::GetKernelPreferredWorkGroupSizeMultiple:
    case Op::GetKernelMaxNumSubgroups:
      return first(1, Kind::kFunction);
    case Op::Function:
    case Op::TypeForwardPointer:
    case Op::TypePointer:
    case Op::TypeStruct:
    case Op::TypeStructContinuedINTEL:
    case Op::TypeFunction:
    case Op::TypeGraphARM:
    case Op::QDeclared:
      return Kind::kType;
    case Op::UntypedVariableKHR:
      return first(2, Kind::kType);
    case Op::UntypedAccessChainKHR:
    case Op::UntypedInBoundsAccessChainKHR:
    case Op::UntypedPtrAccessChainKHR:
    case Op::UntypedInBoundsPtrAccessChainKHR:
    case Op::UntypedArrayLengthKHR:
      return first(1, Kind::kType);
    case Op::TypeTensorLayoutNV:
    case Op::TypeTensorViewNV:
      return Kind::kValue;
    default:
      return IsType(op) ? std::optional(first(1, Kind::kType)) : std::nullopt;
  }
}

// Whether an operand with no required kind may be of this one.
inline bool Accepts(Op op, Kind kind) {
  constexpr uint32_t kFirstVendorOpcode = 4096;
  const bool of_extension = Word(op) >= kFirstVendorOpcode;
  switch (kind) {
    case Kind::kValue:
      return true;
    case Kind::kType:
      return of_extension || op == Op::SpecConstantOp || op == Op::SizeOf;
    case Kind::kFunction:
      return op == Op::CooperativeMatrixReduceNV || op == Op::CooperativeMatrixLoadTensorNV;
    case Kind::kLabel:
      break;
  }
  return false;
}

}  // namespace qptr::ir::internal::rules

#endif  // QPTR_QPTR_STRUCTURE_RULES_H_
