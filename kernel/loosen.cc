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
#include "qptr/call_graph.h"
#include "qptr/flat_addresses.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/op_table.h"
#include "qptr/positions.h"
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

// Those that stand for their first operand.
bool IsIdle(Op op) {
  return IsOneOf<Op::QTyped, Op::CopyObject, Op::PtrCastToGeneric, Op::GenericCastToPtr,
                 Op::PtrCastToCrossWorkgroupALTERA, Op::CrossWorkgroupCastToPtrALTERA,
                 Op::ExpectKHR, Op::FreezeKHR, Op::ArithmeticFenceEXT>(op);
}

bool IsLoosened(Op op) {
  return IsHint(op) || IsIdle(op) ||
         IsOneOf<Op::QOffset, Op::QIndex, Op::QStep, Op::Bitcast, Op::SpecConstantOp, Op::PoisonKHR,
                 Op::Function>(op);
}

bool MayBeQuery(Op op) {
  return IsOneOf<Op::GenericCastToPtrExplicit, Op::GenericPtrMemSemantics, Op::FunctionCall,
                 Op::SizeOf>(op);
}

class Loosener {
 public:
  explicit Loosener(Module& module)
      : module_(module), builder_(module), shapes_(module), reporter_(module), scanner_(module) {}

  Diagnostics Run() {
    FoldIntegers(module_);
    CheckSpecializedArrays();
    const CallGraph calls(module_);
    CheckPointerUses(module_, calls, reporter_);
    LowerConstantPointers(module_, shapes_, reporter_);
    if (reporter_.failed()) return reporter_.Finish();
    GrowSmallLocals(module_, shapes_);
    WrapCalledKernels(builder_, calls);
    CopyByValueParameters(builder_, shapes_);

    stand_ins_.resize(module_.bound());
    MergeTypes();
    Loosen(module_.globals);
    RewriteAt(builder_, PositionsWhere<MayBeQuery>(module_.code),
              [&](const Instruction& query) { return Answer(query); });
    Loosen(module_.code);
    if (module_.Has(Capability::MemoryAccessAliasingINTEL)) DropAliasScopes();
    ForgetDeclarations();
    if (asks_for_kinds_) KeepConstantsGlobal();
    stand_ins_.resize(module_.bound());
    Substitute(module_.globals);
    Substitute(module_.code);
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
  // Gives OpNop.
  Instruction Replace(const Instruction& instruction, Id value) {
    stand_ins_[instruction.result] = Resolve(value);
    return {};
  }

  void MergeTypes() {
    // Most modules need nothing else of the builder, which would first list all types.
    const auto declared = std::ranges::find(module_.globals, Op::QType, &Instruction::op);
    const Id quasi = declared != module_.globals.end() ? declared->result : builder_.Pointer();
    std::vector<uint8_t> has_pointer(module_.bound());
    const Positions types = PositionsWhere<IsType>(module_.globals);
    for (const uint32_t at : types) {
      const Instruction& type = module_.globals[at];
      if (type.op == Op::QDeclared) stand_ins_[type.result] = quasi;
      if (type.op == Op::QDeclared || type.op == Op::QType) has_pointer[type.result] = 1;
    }
    absl::flat_hash_map<Operands, Id> known;
    for (const uint32_t at : types) {
      const Instruction& type = module_.globals[at];
      if (has_pointer[type.result] != 0 || !scanner_.NamesAny(type, MarksIn(has_pointer))) continue;
      has_pointer[type.result] = 1;
      Operands key(type.operands().begin(), type.operands().end());
      ForEachId(module_, type, [&](size_t operand, Id part) { key[operand] = Resolve(part); });
      key.insert(key.end(), {Word(type.op), module_.Has(type.result, Decoration::CPacked)});
      const Id first = known.try_emplace(std::move(key), type.result).first->second;
      if (first != type.result) stand_ins_[type.result] = first;
    }
  }

  Instruction Move(const Instruction& old, Id base, int64_t offset) {
    const as::QOffset inner(module_.Def(base = Resolve(base)));
    if (inner.op == Op::QOffset) {
      base = inner.base();
      offset = static_cast<int64_t>(static_cast<uint64_t>(offset) + inner.offset());
    }
    if (offset == 0) return Replace(old, base);
    return module_.Make(Op::QOffset, old.type, old.result,
                        {base, static_cast<uint32_t>(offset), static_cast<uint32_t>(offset >> 32)},
                        old.origin);
  }

  // As in LLVM, only the allocation bounds an index.
  Instruction Step(const as::QStep& old) {
    if (const auto constant = ConstantValue(module_, old.index()))
      return Move(old, old.base(),
                  static_cast<int64_t>(static_cast<uint64_t>(*constant) * old.stride()));
    const auto [index, stride] = TakeOutFactor(module_, {old.index(), old.stride()});
    return module_.Make(Op::QStep, old.type, old.result, {old.base(), index, stride}, old.origin);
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

  void GiveSemantics(const as::GenericPtrMemSemantics& query, uint32_t shift) {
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

  // False if it is no query after all.
  bool Answer(const Instruction& instruction) {
    constexpr uint32_t kFlagsInSemantics = 8;  // The first bit of OpenCL's flags of a fence.
    const bool is_call = instruction.op == Op::FunctionCall;
    const Instruction query = is_call ? UnmangledQuery(module_, instruction) : instruction;
    if (query.op == Op::GenericCastToPtrExplicit) {
      CastIfOfClass(as::GenericCastToPtrExplicit(query));
    } else if (query.op == Op::GenericPtrMemSemantics) {
      GiveSemantics(as::GenericPtrMemSemantics(query), is_call ? kFlagsInSemantics : 0);
    } else if (query.op == Op::SizeOf) {
      GiveSize(as::SizeOf(query));
    }
    return query.op != Op::FunctionCall;
  }

  // The translator casts between composites that differ only in their pointers' types.
  Instruction KeepUnlessIdle(const Instruction& cast, Id operand) {
    return Resolve(cast.type) == Resolve(module_.TypeOf(operand)) ? Replace(cast, operand) : cast;
  }

  // The scopes of aliasing are hints too.
  void DropAliasScopes() {
    for (Instruction& at : module_.code) {
      if (at.op == Op::QLoad) at = WithoutScopes(at, as::QLoad::kMemoryAccess);
      if (at.op == Op::QStore) at = WithoutScopes(at, as::QStore::kMemoryAccess);
      if (at.op == Op::QCopy) at = WithoutScopes(at, as::QCopy::kMemoryAccesses);
      if (at.op == Op::QCopyBytes) at = WithoutScopes(at, as::QCopyBytes::kMemoryAccesses);
    }
  }

  Instruction WithoutScopes(const Instruction& access, size_t first_mask) {
    using enum spv::MemoryAccessMask;
    constexpr uint32_t kScopes = Word(AliasScopeINTELMask) | Word(NoAliasINTELMask);
    Operands operands(access.words, access.words + first_mask);
    for (Words rest = access.operands(first_mask); !rest.empty();
         rest = rest.subspan(MemoryAccessLength(rest))) {
      MemoryOperands memory = MemoryOperands::Parse(rest);
      memory.mask &= ~kScopes;
      memory.alias_scope = memory.no_alias = 0;
      memory.AppendTo(operands, /*required=*/true);
    }
    return module_.Make(access.op, access.type, access.result, operands, access.origin);
  }

  // OpNop if it goes.
  Instruction Loosened(const Instruction& old) {
    switch (old.op) {
      case Op::QOffset:
        return Move(old, as::QOffset(old).base(), OffsetOperand(old));
      case Op::QIndex:
      case Op::QStep:
        return Step(as::QStep(old));
      case Op::Bitcast:
        return KeepUnlessIdle(old, as::Unary(old).operand());
      case Op::SpecConstantOp:
        if (as::SpecConstantOp(old).opcode() != Op::Bitcast) return old;
        return KeepUnlessIdle(old, old.operands().back());
      case Op::PoisonKHR:
        return module_.Make(Op::Undef, old.type, old.result, {}, old.origin);
      case Op::Function:
        return module_.With(old, as::Function::kFunctionControl, 0);
      default:
        if (!IsIdle(old.op)) return {};
        // A switch takes the size of its literals from its selector, so an ill-typed copy stays.
        if (module_.Def(old.type).op == Op::TypeInt)
          return KeepUnlessIdle(old, as::Unary(old).operand());
        return Replace(old, as::Unary(old).operand());
    }
  }

  void Loosen(std::vector<Instruction>& section) {
    const auto is_loosened = [table = OpTable<IsLoosened>()](const Instruction& at) {
      return table(at.op);
    };
    for (const uint32_t at : Scan(section, is_loosened)) section[at] = Loosened(section[at]);
    std::erase_if(section, [](const Instruction& at) { return at.op == Op::Nop; });
  }

  void ForgetDeclarations() {
    const KernelParameters kernels = FindKernelParameters(module_);
    std::vector<bool> stays(module_.bound());
    for (const Operands& parameters : kernels.values()) {
      for (const Id parameter : parameters)
        stays[parameter] = stays[DeclaredType(module_, parameter)] = true;
    }
    module_.SiftAnnotations([&](const Instruction& annotation) {
      return annotation.op == Op::QDeclare && !stays[as::Annotation(annotation).target()];
    });
    std::erase_if(module_.globals, [&](const Instruction& global) {
      return IsType(global.op) && Resolve(global.result) != global.result && !stays[global.result];
    });
  }

  void Substitute(std::vector<Instruction>& section) {
    const auto is_stale = [scanner = scanner_,
                           stand_in = MarksIn(stand_ins_)](const Instruction& at) {
      return (stand_in(at.type) | uint32_t{scanner.NamesAny(at, stand_in)}) != 0;
    };
    for (const uint32_t at : Scan(section, is_stale)) {
      Instruction& instruction = section[at];
      instruction = MapIds(module_, instruction, [&](Id id) { return Resolve(id); });
      if (Resolve(instruction.type) == instruction.type) continue;
      instruction.type = Resolve(instruction.type);
      module_.Define(instruction);
    }
  }

  Module& module_;
  Builder builder_;
  Shapes shapes_;
  Reporter reporter_;
  IdScanner scanner_;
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
