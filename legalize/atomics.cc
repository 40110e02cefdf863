#include "legalize/atomics.h"

#include <algorithm>

#include "legalize/outline.h"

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

Id EmitExchangeLoop(Builder& builder, Layouts& layouts, const Instruction& atomic, Id pointer,
                    Id integer) {
  Module& module = builder.module();
  Outline outline(builder, "qptr.atomic", atomic.type);
  const Id inner =
      outline.PassPointer(layouts.places().Of(layouts.places().Learn(pointer)), &layouts);
  const Id value = outline.Pass(atomic[3]);
  const Id relaxed = builder.Constant(0);
  const Id first = builder.Emit(Op::AtomicLoad, integer, {inner, atomic[1], relaxed});
  const Id before = outline.block();
  const Id loop = module.NewId();
  const Id merge = module.NewId();
  const Id seen = module.NewId();
  builder.Emit(Op::Branch, 0, {loop});
  outline.StartBlock(loop);
  const Id expected = builder.Emit(Op::Phi, integer, {first, before, seen, loop});
  const Id old = builder.Bitcast(atomic.type, expected);
  const Id desired = builder.Bitcast(integer, EmitUpdate(builder, atomic.op, old, value, 0));
  builder.EmitAs(seen, Op::AtomicCompareExchange, integer,
                 {inner, atomic[1], atomic[2], relaxed, desired, expected});
  const Id lost = builder.Emit(Op::INotEqual, builder.Bool(), {seen, expected});
  builder.Emit(Op::LoopMerge, 0, {merge, loop, 0});
  builder.Emit(Op::BranchConditional, 0, {lost, loop, merge});
  outline.StartBlock(merge);
  outline.Return(old);
  return outline.Call();
}

}  // namespace

bool RemoveLocalAtomics(Module& module, const Pointers& pointers) {
  const auto is_local_atomic = [&](const Instruction& instruction) {
    const Root* root = IsAtomic(instruction.op)
                           ? pointers.roots.Find(pointers.places.Base(instruction[0]))
                           : nullptr;
    return root != nullptr && !IsSharedClass(root->storage) &&
           root->storage != StorageClass::Image && root->storage != StorageClass::AtomicCounter &&
           root->storage != StorageClass::CrossWorkgroup;
  };
  const auto at = [&](uint32_t position) -> const Instruction& { return module.code[position]; };
  if (std::ranges::none_of(pointers.accesses, is_local_atomic, at)) return false;
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& atomic : module.code) {
    if (!is_local_atomic(atomic)) {
      builder.code.push_back(atomic);
      continue;
    }
    builder.origin = atomic.origin;
    const Access access{.pointer = atomic[0]};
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
  if (atomic.op > Op::AtomicXor)
    return EmitExchangeLoop(builder, layouts, atomic, pointer, integer);
  Operands operands(atomic.operands().begin(), atomic.operands().end());
  operands[0] = pointer;
  for (size_t operand = FirstValue(atomic.op); operand < operands.size(); ++operand) {
    operands[operand] = builder.Bitcast(integer, operands[operand]);
  }
  const Id old = builder.Emit(atomic.op, atomic.type != 0 ? integer : 0, operands);
  return atomic.type != 0 ? builder.Bitcast(atomic.type, old) : 0;
}

}  // namespace qptr::ir
