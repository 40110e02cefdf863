#include "kernel/loosen.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernel/constant_pointers.h"
#include "kernel/editing.h"
#include "kernel/mangled.h"
#include "kernel/parameters.h"
#include "kernel/pointer_checks.h"
#include "kernel/small_locals.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/flat_addresses.h"
#include "qptr/grammar.h"
#include "qptr/scaled_index.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

bool IsHint(Op op) {
  switch (op) {
    case Op::Nop:
    case Op::SelectionMerge:
    case Op::LoopMerge:
    case Op::LoopControlINTEL:
    case Op::LifetimeStart:
    case Op::LifetimeStop:
    case Op::AssumeTrueKHR:
    case Op::UntypedPrefetchKHR:
    case Op::AliasDomainDeclINTEL:
    case Op::AliasScopeDeclINTEL:
    case Op::AliasScopeListDeclINTEL:
      return true;
    default:
      return false;
  }
}

class Loosener {
 public:
  explicit Loosener(Module& module)
      : module_(module), builder_(module), shapes_(module), reporter_(module) {}

  Diagnostics Run() {
    FoldIntegers(module_);
    CheckSpecializedArrays();
    CheckPointerUses(module_, reporter_);
    LowerConstantPointers(module_, shapes_, reporter_);
    if (reporter_.failed()) return reporter_.Finish();
    GrowSmallLocals(module_, shapes_);
    WrapCalledKernels(builder_);
    CopyByValueParameters(builder_, shapes_);

    stand_ins_.resize(module_.bound());
    MergeTypes();
    // The builder adds constants to the globals meanwhile, and these need no loosening.
    size_t loosened = 0;
    while (loosened < module_.globals.size()) Loosen(Instruction(module_.globals[loosened++]));
    module_.globals = std::exchange(builder_.code, {});
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) Loosen(instruction);
    builder_.Commit();
    ForgetDeclarations();
    if (asks_for_kinds_) KeepConstantsGlobal();
    for (std::vector<Instruction>* section : {&module_.globals, &module_.code}) {
      for (Instruction& instruction : *section) Substitute(instruction);
    }
    ForgetUndefined(module_);
    return reporter_.Finish();
  }

 private:
  // Lowering has counted a Kernel's offsets at the default lengths.
  void CheckSpecializedArrays() {
    for (const Instruction& type : module_.globals) {
      if (type.op != Op::TypeStruct && type.op != Op::TypeArray) continue;
      const Shape& shape = shapes_.Of(type.result);
      if (!(shape.kind == Shape::kArray ? shape.element->specialized : shape.specialized)) continue;
      reporter_.Error(Problem::kInexpressible, type,
                      "an array of specialized length lies inside " + reporter_.Name(type.result),
                      "make the array a variable of its own, or give it a constant length");
    }
  }

  // Each stands for itself or for something earlier that does.
  Id Resolve(Id id) const {
    return id < stand_ins_.size() && stand_ins_[id] != 0 ? stand_ins_[id] : id;
  }
  void Replace(const Instruction& instruction, Id value) {
    stand_ins_[instruction.result] = Resolve(value);
  }

  void MergeTypes() {
    const Id quasi = builder_.Pointer();
    std::vector<bool> has_pointer(module_.bound());
    for (const Instruction& type : module_.globals) {
      if (type.op == Op::QDeclared) stand_ins_[type.result] = quasi;
      if (type.op == Op::QDeclared || type.op == Op::QType) has_pointer[type.result] = true;
    }
    absl::flat_hash_map<Operands, Id> known;
    for (const Instruction& type : module_.globals) {
      if (!IsType(type.op) || has_pointer[type.result]) continue;
      Operands key(type.operands().begin(), type.operands().end());
      ForEachId(module_, type, [&](size_t operand, Id part) {
        key[operand] = Resolve(part);
        if (has_pointer[part]) has_pointer[type.result] = true;
      });
      if (!has_pointer[type.result]) continue;
      key.insert(key.end(), {Word(type.op), module_.Has(type.result, Decoration::CPacked)});
      const Id first = known.try_emplace(std::move(key), type.result).first->second;
      if (first != type.result) stand_ins_[type.result] = first;
    }
  }

  void Move(const Instruction& old, Id base, int64_t offset) {
    const as::QOffset inner(module_.Def(base = Resolve(base)));
    if (inner.op == Op::QOffset) {
      base = inner.base();
      offset = static_cast<int64_t>(static_cast<uint64_t>(offset) + inner.offset());
    }
    if (offset == 0) return Replace(old, base);
    builder_.EmitAs(old.result, Op::QOffset, old.type,
                    {base, static_cast<uint32_t>(offset), static_cast<uint32_t>(offset >> 32)});
  }

  // As in LLVM, only the allocation bounds an index.
  void Step(const as::QStep& old) {
    if (const auto constant = ConstantValue(module_, old.index()))
      return Move(old, old.base(),
                  static_cast<int64_t>(static_cast<uint64_t>(*constant) * old.stride()));
    const auto [index, stride] = TakeOutFactor(module_, {old.index(), old.stride()});
    builder_.EmitAs(old.result, Op::QStep, old.type, {old.base(), index, stride});
  }

  Id EmitKindOf(Id pointer) {
    asks_for_kinds_ = true;
    const Id u32 = builder_.Uint();
    if (module_.model.pointer_size == 4) {
      return builder_.Apply(Op::ShiftRightLogical, builder_.Emit(Op::QToAddress, u32, {pointer}),
                            kKindShiftInWord);
    }
    const Id tag = builder_.Extract(u32, builder_.ToWordPair(pointer), 1);
    return builder_.Apply(Op::ShiftRightLogical, builder_.Apply(Op::ISub, tag, kFirstTag),
                          kKindShiftInTag);
  }

  // Whatever is neither private nor the workgroup's is global.
  Id SelectByKind(Id pointer, Id type, Id if_private, Id if_workgroup, Id if_global) {
    const Id kind = EmitKindOf(pointer);
    const auto is = [&](MemoryKind one) {
      return builder_.Emit(Op::IEqual, builder_.Bool(), {kind, builder_.Constant(Word(one))});
    };
    Id chosen = if_global;
    if (if_private != if_global)
      chosen = builder_.Select(type, is(MemoryKind::kPrivate), if_private, chosen);
    if (if_workgroup != if_global)
      chosen = builder_.Select(type, is(MemoryKind::kWorkgroup), if_workgroup, chosen);
    return chosen;
  }

  void CastIfOfClass(const as::GenericCastToPtrExplicit& cast) {
    const Id null = builder_.Null(cast.type);
    const auto if_of = [&](StorageClass storage) {
      return cast.storage() == storage ? cast.pointer() : null;
    };
    Replace(cast,
            SelectByKind(cast.pointer(), cast.type, if_of(StorageClass::Function),
                         if_of(StorageClass::Workgroup), if_of(StorageClass::CrossWorkgroup)));
  }

  // A variable that is known to be constant may become Private, and would then seem so.
  void KeepConstantsGlobal() {
    for (const Instruction& global : module_.globals) {
      module_.RemoveAnnotations(global.result, [](const Instruction& annotation) {
        return annotation.op == Op::Decorate &&
               as::Decorate(annotation).decoration() == Decoration::Constant;
      });
    }
  }

  void Call(const Instruction& call) {
    constexpr uint32_t kFlagsInSemantics = 8;  // The first bit of OpenCL's flags of a fence.
    const Instruction plain = UnmangledQuery(module_, call);
    if (plain.op == Op::FunctionCall) return builder_.code.push_back(call);
    if (plain.op == Op::GenericCastToPtrExplicit)
      return CastIfOfClass(as::GenericCastToPtrExplicit(plain));
    GiveSemantics(as::GenericPtrMemSemantics(plain), kFlagsInSemantics);
  }

  void GiveSemantics(const as::GenericPtrMemSemantics& query, uint32_t shift = 0) {
    using enum spv::MemorySemanticsMask;
    const auto bits = [&](spv::MemorySemanticsMask mask) {
      return builder_.Constant(Word(mask) >> shift);
    };
    Replace(query, SelectByKind(query.pointer(), builder_.Uint(), bits(MaskNone),
                                bits(WorkgroupMemory), bits(CrossWorkgroupMemory)));
  }

  void GiveSize(const as::SizeOf& query) {
    const as::QTyped typed(module_.Def(query.pointer()));
    const Id type = typed.op == Op::QTyped      ? typed.pointee()
                    : typed.op == Op::QDeclared ? as::QDeclared(typed).pointee()
                                                : typed.result;
    Replace(query, builder_.Constant(static_cast<uint32_t>(shapes_.Of(type).size)));
  }

  // The translator casts between composites that differ only in their pointers' types.
  void KeepUnlessIdle(const Instruction& cast, Id operand) {
    if (Resolve(cast.type) == Resolve(module_.TypeOf(operand))) return Replace(cast, operand);
    builder_.code.push_back(cast);
  }

  // The scopes of aliasing are hints too.
  void KeepAccess(const Instruction& access, size_t first_mask) {
    using enum spv::MemoryAccessMask;
    constexpr uint32_t kScopes = Word(AliasScopeINTELMask) | Word(NoAliasINTELMask);
    if (!module_.Has(Capability::MemoryAccessAliasingINTEL)) return builder_.code.push_back(access);
    Operands operands(access.words, access.words + first_mask);
    for (Words rest = access.operands(first_mask); !rest.empty();
         rest = rest.subspan(MemoryAccessLength(rest))) {
      MemoryOperands memory = MemoryOperands::Parse(rest);
      memory.mask &= ~kScopes;
      memory.alias_scope = memory.no_alias = 0;
      memory.AppendTo(operands, /*required=*/true);
    }
    builder_.EmitAs(access.result, access.op, access.type, operands);
  }

  void Loosen(const Instruction& instruction) {
    builder_.origin = instruction.origin;
    if (IsHint(instruction.op)) return;
    switch (instruction.op) {
      case Op::QOffset:
        return Move(instruction, as::QOffset(instruction).base(), OffsetOperand(instruction));
      case Op::QIndex:
      case Op::QStep:
        return Step(as::QStep(instruction));
      case Op::QTyped:
      case Op::CopyObject:
      case Op::PtrCastToGeneric:
      case Op::GenericCastToPtr:
      case Op::PtrCastToCrossWorkgroupALTERA:
      case Op::CrossWorkgroupCastToPtrALTERA:
      case Op::ExpectKHR:
      case Op::FreezeKHR:
      case Op::ArithmeticFenceEXT:
        return Replace(instruction, as::Unary(instruction).operand());
      case Op::Bitcast:
        return KeepUnlessIdle(instruction, as::Unary(instruction).operand());
      case Op::SpecConstantOp:
        if (as::SpecConstantOp(instruction).opcode() != Op::Bitcast)
          return builder_.code.push_back(instruction);
        return KeepUnlessIdle(instruction, instruction.operands().back());
      case Op::PoisonKHR:
        return builder_.EmitAs(instruction.result, Op::Undef, instruction.type, {});
      case Op::GenericCastToPtrExplicit:
        return CastIfOfClass(as::GenericCastToPtrExplicit(instruction));
      case Op::GenericPtrMemSemantics:
        return GiveSemantics(as::GenericPtrMemSemantics(instruction));
      case Op::FunctionCall:
        return Call(instruction);
      case Op::SizeOf:
        return GiveSize(as::SizeOf(instruction));
      case Op::QLoad:
        return KeepAccess(instruction, as::QLoad::kMemoryAccess);
      case Op::QStore:
        return KeepAccess(instruction, as::QStore::kMemoryAccess);
      case Op::QCopy:
        return KeepAccess(instruction, as::QCopy::kMemoryAccesses);
      case Op::QCopyBytes:
        return KeepAccess(instruction, as::QCopyBytes::kMemoryAccesses);
      case Op::Function:
        return builder_.code.push_back(
            module_.With(instruction, as::Function::kFunctionControl, 0));
      default:
        return builder_.code.push_back(instruction);
    }
  }

  void ForgetDeclarations() {
    const std::vector<bool> is_kernel = MarkKernels(module_);
    std::vector<bool> stays(module_.bound());
    Id function = 0;
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::Function) function = instruction.result;
      if (instruction.op != Op::FunctionParameter || !is_kernel[function]) continue;
      stays[instruction.result] = stays[DeclaredType(module_, instruction.result)] = true;
    }
    const auto is_declaration = [](const Instruction& annotation) {
      return annotation.op == Op::QDeclare;
    };
    for (const Instruction& annotation : module_.annotations()) {
      const Id target = as::Annotation(annotation).target();
      if (is_declaration(annotation) && !stays[target])
        module_.RemoveAnnotations(target, is_declaration);
    }
    std::erase_if(module_.globals, [&](const Instruction& global) {
      return IsType(global.op) && Resolve(global.result) != global.result && !stays[global.result];
    });
  }

  void Substitute(Instruction& instruction) {
    instruction = MapIds(module_, instruction, [&](Id id) { return Resolve(id); });
    if (Resolve(instruction.type) == instruction.type) return;
    instruction.type = Resolve(instruction.type);
    module_.Define(instruction);
  }

  Module& module_;
  Builder builder_;
  Shapes shapes_;
  Reporter reporter_;
  std::vector<Id> stand_ins_;  // By id: what takes its place, or 0.
  bool asks_for_kinds_ = false;
};

}  // namespace

Diagnostics LoosenPointers(Module& module, const Target& target) {
  if (!module.HasPhysicalPointers()) return {};
  // SPIR-V 1.6 deprecates the constant that lets a host choose the workgroup's size.
  if (target.converts_kernels)
    module.version = std::min(target.version, std::max(module.version, kSpirv15));
  Diagnostics diagnostics = Loosener(module).Run();
  module.pointer_semantics = PointerSemantics::kFlat;
  return diagnostics;
}

}  // namespace qptr::ir
