#include "qptr/effects.h"

#include <cstdint>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

constexpr Effects kPure;
constexpr Effects kReads{.reads = true};
constexpr Effects kWrites{.writes = true};
constexpr Effects kUpdates{.reads = true, .writes = true};
constexpr Effects kConvergent{.convergent = true};
constexpr Effects kReadsTogether{.reads = true, .convergent = true};
constexpr Effects kUpdatesTogether{.reads = true, .writes = true, .convergent = true};
constexpr Effects kControls{.controls = true};
constexpr Effects kDeclares{.declares = true};
constexpr Effects kUnknown{.reads = true, .writes = true, .convergent = true, .controls = true};

Effects OfClass(OpClass op_class) {
  switch (op_class) {
    case OpClass::kArithmetic:
    case OpClass::kBit:
    case OpClass::kComposite:
    case OpClass::kConversion:
    case OpClass::kRelationalAndLogical:
      return kPure;
    case OpClass::kAnnotation:
    case OpClass::kConstantCreation:
    case OpClass::kDebug:
    case OpClass::kModeSetting:
    case OpClass::kTypeDeclaration:
      return kDeclares;
    case OpClass::kAtomic:
    case OpClass::kPrimitive:
      return kUpdates;
    case OpClass::kDerivative:
    case OpClass::kNonUniform:
      return kConvergent;
    case OpClass::kImage:
      return kReadsTogether;
    case OpClass::kBarrier:
    case OpClass::kGroup:
    case OpClass::kMemory:
      return kUpdatesTogether;
    default:
      return kUnknown;
  }
}

Effects OfGlsl(uint32_t number) {
  switch (number) {
    case GLSLstd450Modf:
    case GLSLstd450Frexp:
      return kWrites;
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset:
      return kReadsTogether;
    default:
      return number < GLSLstd450Count ? kPure : kUnknown;
  }
}

bool IsVolatileLoad(const Instruction& instruction) {
  const auto is_volatile = [](Words memory) {
    return MemoryOperands::Parse(memory).Has(spv::MemoryAccessMask::Volatile);
  };
  if (instruction.op == Op::Load) return is_volatile(as::Load(instruction).memory_access());
  const as::QLoad load(instruction);
  return load.op == Op::QLoad &&
         ((load.access_flags() & kVolatileAccess) != 0 || is_volatile(load.memory_access()));
}

}  // namespace

// The exceptions to what an instruction's class says.
Effects EffectsOf(Op op) {
  switch (op) {
    case Op::Nop:
    case Op::Undef:
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain:
    case Op::UntypedAccessChainKHR:
    case Op::UntypedInBoundsAccessChainKHR:
    case Op::UntypedPtrAccessChainKHR:
    case Op::UntypedInBoundsPtrAccessChainKHR:
    case Op::ArrayLength:
    case Op::UntypedArrayLengthKHR:
    case Op::ImageTexelPointer:
    case Op::PtrEqual:
    case Op::PtrNotEqual:
    case Op::PtrDiff:
    case Op::QElement:
    case Op::QOffset:
    case Op::QIndex:
    case Op::QStep:
    case Op::QDifference:
    case Op::QLength:
    case Op::QTyped:
    case Op::QView:
    case Op::SampledImage:
    case Op::Image:
    case Op::ImageQueryFormat:
    case Op::ImageQueryOrder:
    case Op::ImageQuerySizeLod:
    case Op::ImageQuerySize:
    case Op::ImageQueryLevels:
    case Op::ImageQuerySamples:
      return kPure;
    case Op::Load:
    case Op::QLoad:
    case Op::ImageRead:
    case Op::ImageFetch:
    case Op::ImageGather:
    case Op::ImageDrefGather:
    case Op::ImageSampleExplicitLod:
    case Op::ImageSampleDrefExplicitLod:
    case Op::ImageSampleProjExplicitLod:
    case Op::ImageSampleProjDrefExplicitLod:
      return kReads;
    case Op::Store:
    case Op::QStore:
    case Op::ImageWrite:
      return kWrites;
    case Op::CopyMemory:
    case Op::CopyMemorySized:
    case Op::QCopy:
    case Op::QCopyBytes:
    case Op::MemoryBarrier:
      return kUpdates;
    case Op::CooperativeMatrixMulAddKHR:
    case Op::CooperativeMatrixConvertNV:
    case Op::CooperativeMatrixTransposeNV:
    case Op::CompositeConstructCoopMatQCOM:
    case Op::CompositeExtractCoopMatQCOM:
      return kConvergent;
    case Op::CooperativeMatrixLoadKHR:
      return kReadsTogether;
    case Op::Phi:
    case Op::Label:
    case Op::LoopMerge:
    case Op::SelectionMerge:
    case Op::Branch:
    case Op::BranchConditional:
    case Op::Switch:
    case Op::Return:
    case Op::ReturnValue:
    case Op::Unreachable:
      return kControls;
    case Op::Function:
    case Op::FunctionParameter:
    case Op::FunctionEnd:
    case Op::Variable:
    case Op::UntypedVariableKHR:
    case Op::QVariable:
    case Op::QHeapBuffer:
      return kDeclares;
    case Op::CooperativeMatrixReduceNV:  // It calls a function.
      return kUnknown;
    default:
      return OfClass(ClassOf(op));
  }
}

Effects EffectsOf(const Module& module, const Instruction& instruction) {
  if (instruction.op == Op::ExtInst || instruction.op == Op::ExtInstWithForwardRefsKHR) {
    const as::ExtInst extended(instruction);
    const ExtSet set = SetOf(module, extended.set());
    if (set == ExtSet::kGlsl) return OfGlsl(extended.number());
    if (set == ExtSet::kDebugInfo) return kDeclares;
  }
  return IsVolatileLoad(instruction) ? kUpdates : EffectsOf(instruction.op);
}

}  // namespace qptr::ir
