#include "legalize/atomics.h"

#include <algorithm>

#include "analyze/stages.h"
#include "legalize/outline.h"
#include "legalize/words.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Emits what `atomic` leaves in memory that held `old`.
Id EmitUpdate(Builder& builder, Op atomic, Id old, Id value, Id comparator) {
  const Id type = builder.module().TypeOf(old);
  const auto apply = [&](Op op) { return builder.Emit(op, type, {old, value}); };
  const auto choose = [&](Op takes_value, Id other) {
    return builder.Select(type, builder.Emit(takes_value, builder.Bool(), {other, old}), value,
                          old);
  };
  switch (atomic) {
    case Op::AtomicCompareExchange:
    case Op::AtomicCompareExchangeWeak:
      return choose(Op::IEqual, comparator);
    case Op::AtomicIIncrement:
      return builder.Emit(Op::IAdd, type, {old, builder.Constant(type, 1)});
    case Op::AtomicIDecrement:
      return builder.Emit(Op::ISub, type, {old, builder.Constant(type, 1)});
    case Op::AtomicIAdd:
      return apply(Op::IAdd);
    case Op::AtomicISub:
      return apply(Op::ISub);
    case Op::AtomicAnd:
      return apply(Op::BitwiseAnd);
    case Op::AtomicOr:
      return apply(Op::BitwiseOr);
    case Op::AtomicXor:
      return apply(Op::BitwiseXor);
    case Op::AtomicFAddEXT:
      return apply(Op::FAdd);
    case Op::AtomicSMin:
      return choose(Op::SLessThan, value);
    case Op::AtomicUMin:
      return choose(Op::ULessThan, value);
    case Op::AtomicSMax:
      return choose(Op::SGreaterThan, value);
    case Op::AtomicUMax:
      return choose(Op::UGreaterThan, value);
    case Op::AtomicFMinEXT:
    case Op::AtomicFMaxEXT: {
      const Id chosen =
          choose(atomic == Op::AtomicFMinEXT ? Op::FOrdLessThan : Op::FOrdGreaterThan, value);
      return builder.Select(type, builder.Emit(Op::IsNan, builder.Bool(), {old}), value, chosen);
    }
    default:
      return value;
  }
}

// Where the values of an atomic start among its operands, after the scope and the semantics.
size_t FirstValue(Op atomic) {
  return atomic == Op::AtomicCompareExchange || atomic == Op::AtomicCompareExchangeWeak ? 4 : 3;
}

// The others only move bits or work on integers, so any integer of their size will do.
bool ComputesWithFloats(Op atomic) {
  return atomic == Op::AtomicFAddEXT || atomic == Op::AtomicFMinEXT || atomic == Op::AtomicFMaxEXT;
}

bool IsVolatile(const Module& module, const Instruction& atomic) {
  const int64_t semantics = ConstantValue(module, as::AtomicLoad(atomic).semantics()).value_or(0);
  return (semantics & Word(spv::MemorySemanticsMask::Volatile)) != 0;
}

// Where an atomic's scalar lies in the integer that stands in for it.
class Bits {
 public:
  // A `first` of 0 is the whole integer.
  Bits(Builder& builder, const Shape& scalar, Id integer, Id first)
      : builder_(builder), scalar_(scalar), integer_(integer), first_(first) {}

  Id Extract(Id word) const {
    if (first_ == 0) return builder_.Bitcast(scalar_.type, word);
    const Id shifted = builder_.Emit(Op::ShiftRightLogical, integer_, {word, first_});
    return FromWords(builder_, {builder_.Resize(builder_.Uint(), shifted, false)}, scalar_);
  }

  Id Insert(Id word, Id value) const {
    if (first_ == 0) return builder_.Bitcast(integer_, value);
    const auto apply = [&](Op op, Id a, Id b) { return builder_.Emit(op, integer_, {a, b}); };
    const Id ones = builder_.Constant(integer_, (int64_t{1} << 8 * scalar_.size) - 1);
    const Id wide = builder_.Resize(integer_, ToWords(builder_, value, scalar_)[0], false);
    const Id changes = apply(Op::BitwiseXor, word, apply(Op::ShiftLeftLogical, wide, first_));
    const Id mask = apply(Op::ShiftLeftLogical, ones, first_);
    return apply(Op::BitwiseXor, word, apply(Op::BitwiseAnd, changes, mask));
  }

 private:
  Builder& builder_;
  const Shape& scalar_;
  const Id integer_;
  const Id first_;
};

Id EmitExchangeLoop(Builder& builder, Layouts& layouts, const Instruction& atomic, Id pointer,
                    Id integer, Id bit) {
  Module& module = builder.module();
  const Shape& scalar = layouts.shapes().Of(AsAccess(module, atomic));
  Outline outline(builder, "qptr.atomic", atomic.type);
  const Id inner =
      outline.PassPointer(layouts.places().Of(layouts.places().Learn(pointer)), &layouts);
  const Id value = outline.Pass(atomic[FirstValue(atomic.op)]);
  const Id comparator = outline.Pass(atomic[FirstValue(atomic.op) + 1]);
  const Bits bits(builder, scalar, integer, outline.Pass(bit));
  const Id relaxed =
      builder.Constant(IsVolatile(module, atomic) ? Word(spv::MemorySemanticsMask::Volatile) : 0);
  const Id first =
      builder.Emit(Op::AtomicLoad, integer, {inner, as::AtomicIAdd(atomic).memory(), relaxed});
  const Id before = outline.block();
  const Id loop = module.NewId();
  const Id merge = module.NewId();
  const Id seen = module.NewId();
  builder.Emit(Op::Branch, 0, {loop});
  outline.StartBlock(loop);
  const Id expected = builder.Emit(Op::Phi, integer, {first, before, seen, loop});
  const Id old = bits.Extract(expected);
  const Id desired = bits.Insert(expected, EmitUpdate(builder, atomic.op, old, value, comparator));
  builder.EmitAs(seen, Op::AtomicCompareExchange, integer,
                 {inner, as::AtomicIAdd(atomic).memory(), as::AtomicIAdd(atomic).semantics(),
                  relaxed, desired, expected});
  const Id lost = builder.Emit(Op::INotEqual, builder.Bool(), {seen, expected});
  builder.Emit(Op::LoopMerge, 0, {merge, loop, 0});
  builder.Emit(Op::BranchConditional, 0, {lost, loop, merge});
  outline.StartBlock(merge);
  outline.Return(old);
  return outline.Call();
}

}  // namespace

bool RemoveLocalAtomics(Module& module, const Pointers& pointers) {
  Stages stages(module, pointers.order);
  const auto is_local_atomic = [&](const Instruction& instruction) {
    const Root* root =
        IsAtomic(instruction.op)
            ? pointers.roots.Find(pointers.places.Base(as::PointerUse(instruction).pointer()))
            : nullptr;
    if (root != nullptr && root->storage == StorageClass::Output)
      return !stages.SharesOutputs(static_cast<uint32_t>(&instruction - module.code.data()));
    return root != nullptr && !IsSharedClass(root->storage) &&
           root->storage != StorageClass::Image && root->storage != StorageClass::AtomicCounter &&
           root->storage != StorageClass::CrossWorkgroup;
  };
  bool has_any = false;
  for (const uint32_t at : pointers.rare_accesses) has_any |= is_local_atomic(module.code[at]);
  if (!has_any) return false;
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& atomic : module.code) {
    if (!is_local_atomic(atomic)) {
      builder.code.push_back(atomic);
      continue;
    }
    builder.origin = atomic.origin;
    Access access{.pointer = as::PointerUse(atomic).pointer()};
    if (IsVolatile(module, atomic)) access.memory.mask = Word(spv::MemoryAccessMask::Volatile);
    const size_t value = FirstValue(atomic.op);
    if (atomic.op != Op::AtomicStore)
      builder.DefineAs(atomic.result, builder.Load(atomic.type, access));
    if (atomic.op == Op::AtomicLoad) continue;
    builder.Store(EmitUpdate(builder, atomic.op, atomic.result, atomic[value], atomic[value + 1]),
                  access);
  }
  builder.Commit();
  return true;
}

Id EmitAtomicAs(Builder& builder, Layouts& layouts, const Instruction& atomic, Id pointer,
                Id integer) {
  if (ComputesWithFloats(atomic.op))
    return EmitExchangeLoop(builder, layouts, atomic, pointer, integer, 0);
  Operands operands(atomic.operands().begin(), atomic.operands().end());
  operands[as::PointerUse::kPointer] = pointer;
  for (size_t operand = FirstValue(atomic.op); operand < operands.size(); ++operand) {
    operands[operand] = builder.Bitcast(integer, operands[operand]);
  }
  const Id old = builder.Emit(atomic.op, atomic.type != 0 ? integer : 0, operands);
  return atomic.type != 0 ? builder.Bitcast(atomic.type, old) : 0;
}

Id EmitAtomicInWord(Builder& builder, Layouts& layouts, const Instruction& atomic, Id pointer,
                    Id integer, Id bit) {
  if (atomic.op != Op::AtomicLoad)
    return EmitExchangeLoop(builder, layouts, atomic, pointer, integer, bit);
  const as::AtomicLoad load(atomic);
  return Bits(builder, layouts.shapes().Of(load.type), integer, bit)
      .Extract(builder.Emit(load.op, integer, {pointer, load.memory(), load.semantics()}));
}

}  // namespace qptr::ir
