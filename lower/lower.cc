#include "lower/lower.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lower/back_end_slips.h"
#include "lower/chain_operands.h"
#include "lower/chains.h"
#include "lower/function_arguments.h"
#include "lower/layout_codes.h"
#include "lower/pointer_graph.h"
#include "lower/pointer_uses.h"
#include "lower/raw_chains.h"
#include "lower/transfers.h"
#include "lower/variables.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/scans.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

// Instructions that only move values around, and so take quasi-pointers as they are.
bool ForwardsPointers(Op op) {
  switch (op) {
    case Op::Phi:
    case Op::Select:
    case Op::CopyObject:
    case Op::CopyLogical:
    case Op::ReturnValue:
    case Op::Undef:
    case Op::ConstantNull:
    case Op::CompositeConstructReplicateEXT:
    case Op::PtrEqual:
    case Op::PtrNotEqual:
      return true;
    default:
      return IsAtomic(op);
  }
}

class Lowerer : public Lowering {
 public:
  Lowerer(Module& module, Interface interface)
      : Lowering(module, interface), uses_(*this), chains_(*this), raw_chains_(*this) {}

  Diagnostics Run() {
    CheckCalls();
    if (reporter.failed()) return reporter.Finish();
    if (!module.HasPhysicalPointers()) FollowPointers();
    if (reporter.failed()) return reporter.Finish();
    // The builder adds constants to the globals meanwhile, and these need no lowering.
    builder.code.reserve(module.globals.size() + kSpareGlobals);
    size_t lowered = 0;
    while (lowered < module.globals.size()) {
      const Instruction& global = module.globals[lowered++];
      const bool is_untouched =
          !types.IsPointer(global.result) &&
          !IsOneOf<Op::SpecConstantOp, Op::ConstantComposite, Op::SpecConstantComposite>(global.op);
      is_untouched ? builder.code.push_back(global) : LowerGlobal(Instruction(global));
    }
    module.globals = std::exchange(builder.code, {});
    builder.Reserve();
    for (const Instruction& instruction : module.code) {
      IsUntouched(instruction) ? builder.code.push_back(instruction)
                               : LowerInstruction(instruction);
    }
    builder.Commit();
    types.Finish();
    if (!module.TargetsKernel()) DropKernelAddressing();
    return reporter.Finish();
  }

 private:
  void CheckCalls() {
    if (module.code.size() <= module.limits.call_depth ||
        std::ranges::count(module.code, Op::Function, &Instruction::op) <= module.limits.call_depth)
      return;
    const uint32_t depth = calls().Sort().depth;
    if (depth <= module.limits.call_depth) return;
    reporter.Error(Problem::kLimit, {},
                   "calls nest " + std::to_string(depth) + " deep, past the limit of " +
                       std::to_string(module.limits.call_depth),
                   "raise the limit with --max-call-depth");
  }

  // Works out what the types of pointers leave open. Most modules have nothing of the kind.
  void FollowPointers() {
    const bool contexts_flow = contexts.MayFlow();
    const bool is_specialized = HasSpecializedArrays(module, shapes);
    const bool has_raw_chains = module.Has(Capability::RawAccessChainsNV);
    if (!contexts_flow && !is_specialized && !has_raw_chains) return;
    const PointerGraph graph(module, types, shapes, calls());
    if (contexts_flow) contexts.Propagate(graph);
    if (has_raw_chains) raw_chains_.Choose(graph);
    if (is_specialized) {
      specialization.Choose(graph, contexts);
      specialization.SinkInitializers();
    }
    if (!contexts.any_has_several_layouts()) return;
    AddLayoutCodes(*this, graph, calls());
    ForgetCalls();
  }

  void DropKernelAddressing() {
    std::erase(module.capabilities, Capability::Addresses);
    std::erase(module.capabilities, Capability::GenericPointer);
    if (module.addressing != spv::AddressingModel::PhysicalStorageBuffer64) {
      module.addressing = spv::AddressingModel::Logical;
    }
  }

  void LowerGlobal(const Instruction& global) {
    builder.origin = global.origin;
    const bool is_variable = global.op == Op::Variable || global.op == Op::UntypedVariableKHR;
    if (is_variable && types.IsPointer(global.result)) {
      LowerVariable(*this, global, /*is_global=*/true);
      if (module.HasPhysicalPointers()) Declare(global.result);
    } else if (global.op == Op::SpecConstantOp && !module.HasPhysicalPointers() &&
               InvolvesPointers(global)) {
      LowerInstruction(module.Make(static_cast<Op>(global[0]), global.type, global.result,
                                   global.operands(1), global.origin));
    } else {
      CheckUses(global);
      Keep(global);
    }
  }

  bool InvolvesPointers(const Instruction& instruction) const {
    return types.IsPointer(instruction.result) ||
           scanner_.NamesAny(instruction, [&](Id id) { return types.IsPointer(id); });
  }

  // Whether the instruction surely stays as it is: it involves no pointer, and it is none of those
  // that have to be checked or changed even then.
  bool IsUntouched(const Instruction& instruction) const {
    if (IsOneOf<Op::Function, Op::FunctionEnd, Op::FunctionParameter, Op::FunctionCall,
                Op::ReturnValue, Op::Load, Op::Store, Op::CopyMemory, Op::CopyMemorySized,
                Op::RawAccessChainNV, Op::ArrayLength, Op::UntypedArrayLengthKHR, Op::PtrDiff,
                Op::ConvertPtrToU, Op::ConvertUToPtr, Op::PtrCastToGeneric, Op::GenericCastToPtr,
                Op::GenericCastToPtrExplicit, Op::CompositeExtract, Op::CompositeInsert,
                Op::CompositeConstruct, Op::LifetimeStart, Op::LifetimeStop>(instruction.op))
      return false;
    return !InvolvesPointers(instruction);
  }

  void CheckUses(const Instruction& instruction) {
    if (!module.HasPhysicalPointers()) uses_.Check(instruction, function_);
  }

  void Declare(Id value) { types.Declare(value, types.Of(value)); }

  // Passes an instruction on, with a pointer result retyped.
  void Keep(const Instruction& instruction, bool declares = false) {
    if (!types.IsPointer(instruction.result)) return builder.code.push_back(instruction);
    if (declares || types.IsAlwaysKept(types.Of(instruction.result))) Declare(instruction.result);
    KeepAsQuasiPointer(instruction);
  }

  void KeepAsQuasiPointer(const Instruction& old) {
    const Instruction retyped{old.op, old.count, types.quasi(), old.result, old.origin, old.words};
    module.Define(retyped);
    Append(builder.code, retyped);
  }

  void Replace(const Instruction& old, Op op, Words operands) {
    Keep(module.Make(op, old.type, old.result, operands, old.origin));
  }
  void Replace(const Instruction& old, Op op, WordList operands) {
    Replace(old, op, Words(operands.begin(), operands.size()));
  }

  void LowerInstruction(const Instruction& instruction) {
    builder.origin = instruction.origin;
    switch (instruction.op) {
      case Op::Function:
        function_ = instruction.result;
        return Keep(instruction, IsLinked(function_));
      case Op::FunctionEnd:
        function_ = 0;
        return Keep(instruction);
      case Op::FunctionParameter:
        return LowerParameter(instruction);
      case Op::FunctionCall:
        CheckUses(instruction);
        return LowerCall(instruction);
      case Op::Variable:
      case Op::UntypedVariableKHR:
      case Op::BufferPointerEXT:
        if (!types.IsPointer(instruction.result)) return Keep(instruction);
        LowerVariable(*this, instruction, /*is_global=*/false);
        if (module.HasPhysicalPointers()) Declare(instruction.result);
        return;
      case Op::Load:
      case Op::Store:
        return LowerAccess(instruction);
      case Op::CopyMemory:
      case Op::CopyMemorySized:
        return LowerCopy(*this, instruction);
      case Op::RawAccessChainNV:
        return LowerRawChain(instruction);
      case Op::QOffset:  // These carry layout codes.
      case Op::QStep:
      case Op::QLoad:
      case Op::QStore:
      case Op::QDifference:
        return Keep(instruction);
      case Op::ArrayLength:
      case Op::UntypedArrayLengthKHR:
        return LowerLength(instruction);
      case Op::PtrDiff:
        CheckUses(instruction);
        return LowerDifference(as::PtrDiff(instruction));
      case Op::ConvertPtrToU:
        CheckUses(instruction);
        return Replace(instruction, Op::QToAddress, {instruction[0]});
      case Op::ConvertUToPtr:
        CheckUses(instruction);
        return Replace(instruction, Op::QFromAddress, {instruction[0]});
      case Op::Bitcast:
        CheckUses(instruction);
        return LowerBitcast(instruction);
      case Op::PtrCastToGeneric:
      case Op::GenericCastToPtr:
      case Op::GenericCastToPtrExplicit:
        CheckUses(instruction);
        return module.HasPhysicalPointers() ? LowerForeign(instruction) : Alias(instruction, true);
      case Op::CopyObject:
        CheckUses(instruction);
        return types.IsPointer(instruction[0]) ? Alias(instruction, true) : Keep(instruction);
      case Op::CompositeExtract:
      case Op::CompositeInsert:
      case Op::CompositeConstruct:
        CheckUses(instruction);
        return Keep(instruction);
      case Op::GraphEntryPointARM:  // It lists variables, as any entry point does.
        return Keep(instruction);
      case Op::LifetimeStart:
      case Op::LifetimeStop:
        if (module.TargetsKernel()) LowerForeign(instruction);
        return;
      default:
        if (IsChain(instruction.op)) {
          if (types.IsPointer(instruction.result)) return chains_.Lower(instruction);
          CheckUses(instruction);
        } else if (ForwardsPointers(instruction.op)) {
          CheckUses(instruction);
          return Keep(instruction);
        }
        if (!InvolvesPointers(instruction)) return builder.code.push_back(instruction);
        return LowerForeign(instruction);
    }
  }

  bool IsLinked(Id function) const { return module.Has(function, Decoration::LinkageAttributes); }

  // With no call to say where a parameter points, its declaration has to.
  void LowerParameter(const Instruction& parameter) {
    // Only a decoration group can put this on a parameter, where it means nothing.
    module.RemoveAnnotations(parameter.result, [](const Instruction& annotation) {
      return annotation.op == Op::Decorate && annotation[1] == Word(Decoration::Constant);
    });
    if (!types.IsPointer(parameter.result) || module.HasPhysicalPointers()) return Keep(parameter);
    const bool is_linked = IsLinked(function_);
    const StorageClass storage = types.Storage(parameter.result);
    Id pointee = types.Pointee(parameter.result);
    if ((!is_linked && calls().Find(function_).callers > 0) || pointee == 0 ||
        storage == StorageClass::PhysicalStorageBuffer) {
      return Keep(parameter, is_linked);
    }
    if (!is_linked) pointee = specialization.TypeOfStorage(parameter.result, pointee);
    const Shape& shape = shapes.Of(pointee);
    const bool is_allowed = IsLocalClass(storage) || storage == StorageClass::Workgroup ||
                            storage == StorageClass::UniformConstant;
    const bool is_generic = storage == StorageClass::Generic;
    const bool stays =
        is_generic ? shape.extent == kEndless : is_allowed || is_linked || shape.extent == kEndless;
    if (stays && pointee == types.Pointee(parameter.result)) {
      return Keep(parameter, !is_generic);
    }
    const StorageClass chosen = shape.has_handle && module.Def(pointee).op != Op::TypeRayQueryKHR &&
                                        shape.kind != Shape::kVector
                                    ? StorageClass::UniformConstant
                                    : StorageClass::Function;
    types.Declare(parameter.result,
                  builder.NewGlobal(Op::QDeclared, 0, Operands{Word(chosen), pointee}));
    Keep(parameter);
  }

  void LowerCall(Instruction call) {
    if (!module.HasPhysicalPointers() && IsLinked(call[0])) {
      call = WithTypedPointers(call);
    }
    Keep(call);
  }

  // The result is the operand under another name.
  void Alias(const Instruction& instruction, bool keeps_context) {
    if (keeps_context) contexts.Set(instruction.result, contexts.Of(instruction[0]));
    builder.EmitAs(instruction.result, Op::QOffset, types.quasi(), {instruction[0], 0, 0});
  }

  void LowerBitcast(const Instruction& cast) {
    const bool from_pointer = types.IsPointer(cast[0]);
    const bool to_pointer = types.IsPointer(cast.result);
    if (from_pointer && to_pointer) {
      const Id type = types.Of(cast.result);
      contexts.Set(cast.result, contexts.AsBytes(contexts.Of(cast[0]), types.Pointee(cast[0])));
      if (!types.IsAlwaysKept(type) || types.WasGeneric(type)) return Alias(cast, false);
      return Replace(cast, Op::CopyObject, {cast[0]});
    }
    if (!from_pointer && !to_pointer) return Keep(cast);
    Replace(cast, from_pointer ? Op::QToAddress : Op::QFromAddress, {cast[0]});
  }

  // The instruction counts units of a constant size, of which `size` may be several.
  void ReplaceByCount(const Instruction& old, Op op, Operands pointers, Measure size) {
    pointers.push_back(
        size.count != 0 ? size.unit : static_cast<uint32_t>(std::max<int64_t>(size.constant, 1)));
    if (size.count == 0 || module.Def(old.type).op != Op::TypeInt)
      return Replace(old, op, pointers);
    const Id type = as::TypeInt(module.Def(old.type)).width() == 64 ? old.type : builder.Uint();
    const Id units = builder.Emit(op, type, pointers);
    const Id count = builder.Emit(Op::SDiv, type, {units, builder.Resize(type, size.count, false)});
    builder.DefineAs(old.result, builder.Resize(old.type, count, true));
  }

  void LowerDifference(const as::PtrDiff& difference) {
    const Id first = difference.operand_1();
    const Id pointee = types.Pointee(first);
    ReplaceByCount(
        difference, Op::QDifference, {first, difference.operand_2()},
        pointee == 0 ? Measure{1} : chains_.StepOf(difference, first, pointee, IsExact(first)));
  }

  void LowerAccess(const Instruction& access) {
    if (!types.IsPointer(access[0])) {
      if (module.Def(module.TypeOf(access[0])).op != Op::TypeUntypedPointerKHR) {
        reporter.Error(Problem::kMalformed, access, reporter.Name(access[0]) + " is no pointer");
      }
      return Keep(access);
    }
    if (access.op == Op::Store) {
      const as::Store store(access);
      return LowerStore(*this, store, store.pointer(), store.object(), store.memory_access());
    }
    LowerLoad(*this, as::Load(access));
    if (types.IsPointer(access.result) && types.IsAlwaysKept(types.Of(access.result)))
      Declare(access.result);
  }

  void LowerLength(const Instruction& length) {
    const size_t pointer = length.op == Op::ArrayLength ? 0 : 1;
    const Shape& block = shapes.Of(pointer == 0 ? types.Pointee(length[0]) : length[0]);
    const uint32_t member = length[pointer + 1];
    if (!types.IsPointer(length[pointer]) || block.kind != Shape::kStruct ||
        member >= block.parts() || !block.fields[member].shape->IsRuntimeArray() ||
        block.fields[member].shape->stride == 0) {
      return reporter.Error(Problem::kMalformed, length,
                            "only a runtime array in a struct has a length");
    }
    const auto [offset, array] = block.fields[member];
    const bool is_exact = IsExact(length[pointer]);
    const Id start = measures.Advance(
        length[pointer], is_exact ? measures.OffsetOf(block, member) : Measure{offset});
    ReplaceByCount(length, Op::QLength, {start},
                   is_exact ? measures.Folded(measures.StrideOf(*array)) : Measure{array->stride});
  }

  Instruction WithTypedPointers(const Instruction& user) {
    return MapIds(module, user, [&](Id id) {
      if (!types.IsPointer(id) || module.Def(id).op == Op::Function) return id;
      if (const PointerContext context = contexts.Of(id);
          context.layout_code != 0 || context.matrix.stride != 0) {
        reporter.Error(Problem::kInexpressible, user,
                       "the instruction cannot be told the matrix layout of " + reporter.Name(id),
                       "give it a copy in a Function variable");
      }
      const Id pointee = types.Pointee(id) != 0 ? types.Pointee(id) : builder.Uint();
      return builder.Emit(Op::QTyped, types.quasi(),
                          {id, pointee, RunsOn(user.op) ? kRunAccess : 0});
    });
  }

  // Modf and Frexp have twins that return both parts, which leaves an ordinary store.
  void LowerSplitNumber(const Instruction& split) {
    const Id pointer = split[3];
    const Id pointee = types.Pointee(pointer);
    const Id part = split[1] == GLSLstd450Modf || pointee == 0 ? split.type : pointee;
    const Id both = builder.Emit(Op::ExtInst, builder.Global(Op::TypeStruct, 0, {split.type, part}),
                                 {split[0], split[1] + 1, split[2]});
    builder.EmitAs(split.result, Op::CompositeExtract, split.type, {both, 0});
    LowerStore(*this, split, pointer, builder.Extract(part, both, 1), {});
  }

  void LowerRawChain(const Instruction& chain) {
    if (!types.IsPointer(chain.result)) return LowerForeign(chain);
    const Id declared = raw_chains_.DeclaredTypeOf(chain.result);
    if (declared == 0) return raw_chains_.LowerToSteps(chain);
    types.Declare(chain.result, declared);
    KeepAsQuasiPointer(WithTypedPointers(chain));
  }

  // The one class that an instruction's result can have.
  static std::optional<StorageClass> ClassOfResult(Op op) {
    if (op == Op::ImageTexelPointer || op == Op::UntypedImageTexelPointerEXT)
      return StorageClass::Image;
    if (op == Op::AllocateNodePayloadsAMDX) return StorageClass::NodePayloadAMDX;
    return std::nullopt;
  }

  // Any other instruction gets its pointers as they were typed, and its result keeps its type.
  void LowerForeign(Instruction instruction) {
    // Between functions, as among the globals, no typed pointer can be made.
    const bool is_outside = function_ == 0 && instruction.op == Op::ExtInst;
    if (is_outside || IsDebugInfo(module, instruction)) return Keep(instruction);
    if (instruction.op == Op::ExtInst && SetOf(module, instruction[0]) == ExtSet::kGlsl &&
        (instruction[1] == GLSLstd450Modf || instruction[1] == GLSLstd450Frexp)) {
      return LowerSplitNumber(instruction);
    }
    const std::optional<size_t> stride = RunStrideOperand(instruction.op);
    if (stride && *stride < instruction.count && types.Pointee(instruction[0]) == 0) {
      const Id words = builder.Emit(Op::ShiftRightLogical, module.TypeOf(instruction[*stride]),
                                    {instruction[*stride], builder.Constant(2)});
      instruction = module.With(instruction, *stride, words);
    }
    instruction = WithTypedPointers(instruction);
    const std::optional<StorageClass> storage = ClassOfResult(instruction.op);
    if (storage && types.IsPointer(instruction.result) && !module.HasPhysicalPointers()) {
      const Id pointee = types.Pointee(instruction.result);
      types.Declare(instruction.result,
                    builder.Global(Op::QDeclared, 0, {Word(*storage), pointee}));
      return KeepAsQuasiPointer(instruction);
    }
    Keep(instruction, /*declares=*/true);
  }

  const IdScanner scanner_{module};
  PointerUses uses_;
  Chains chains_;
  RawChains raw_chains_;
  Id function_ = 0;
};

}  // namespace

Diagnostics Lower(Module& module, Interface interface, Shapes* shapes) {
  MendBackEndSlips(module);
  PassFunctionsByAddress(module);
  Lowerer lowerer(module, interface);
  Diagnostics diagnostics = lowerer.Run();
  if (shapes != nullptr) *shapes = std::move(lowerer.shapes);
  return diagnostics;
}

}  // namespace qptr::ir
