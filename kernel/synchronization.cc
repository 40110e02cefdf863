#include "kernel/synchronization.h"

#include <cstddef>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

using Mask = spv::MemorySemanticsMask;
using spv::Scope;

// Every atomic starts with a pointer, a scope and semantics.
constexpr size_t kSemantics = as::AtomicLoad::kSemantics;

struct Semantics {
  // What is not a constant may be anything.
  static Semantics Of(const Module& module, Id id) {
    const auto bits = static_cast<uint32_t>(ConstantValue(module, id).value_or(-1));
    const auto has = [&](Mask bit) { return (bits & Word(bit)) != 0; };
    const bool is_both = has(Mask::AcquireRelease) || has(Mask::SequentiallyConsistent);
    const uint32_t same =
        bits & (Word(Mask::UniformMemory) | Word(Mask::WorkgroupMemory) | Word(Mask::ImageMemory));
    return {is_both || has(Mask::Acquire), is_both || has(Mask::Release),
            same | (has(Mask::CrossWorkgroupMemory) ? Word(Mask::UniformMemory) : 0)};
  }

  // Vulkan wants an order and a kind of memory together, or neither.
  uint32_t bits() const {
    if (memory == 0 || !(acquires || releases)) return 0;
    return memory | Word(!releases   ? Mask::Acquire
                         : !acquires ? Mask::Release
                                     : Mask::AcquireRelease);
  }

  bool acquires;
  bool releases;
  uint32_t memory;
};

Scope ScopeOf(const Module& module, Id id, Scope unknown) {
  return static_cast<Scope>(ConstantValue(module, id).value_or(Word(unknown)));
}

Id EmitMemoryScope(Builder& builder, Id scope) {
  const Scope given = ScopeOf(builder.module(), scope, Scope::Device);
  const bool is_near =
      given == Scope::Workgroup || given == Scope::Subgroup || given == Scope::Invocation;
  return builder.Constant(Word(is_near ? Scope::Workgroup : Scope::Device));
}

// OpenCL 1.2's fences name memory and no order.
uint32_t FenceBits(const Module& module, Id id) {
  Semantics semantics = Semantics::Of(module, id);
  if (!semantics.acquires && !semantics.releases) semantics.acquires = semantics.releases = true;
  return semantics.bits();
}

void TranslateBarrier(Builder& builder, const as::ControlBarrier& barrier, Reporter& reporter) {
  Module& module = builder.module();
  const Scope execution = ScopeOf(module, barrier.execution(), Scope::Workgroup);
  if (execution == Scope::Subgroup) {
    module.Require(Capability::GroupNonUniform);
  } else if (execution != Scope::Workgroup) {
    reporter.Error(Problem::kInexpressible, barrier,
                   "a barrier waits for neither a workgroup nor a subgroup",
                   "end the kernel there, and dispatch the rest afterwards");
  }
  builder.Emit(Op::ControlBarrier, 0,
               {builder.Constant(Word(execution)), EmitMemoryScope(builder, barrier.memory()),
                builder.Constant(FenceBits(module, barrier.semantics()))});
}

bool IsInWorkgroupVariable(const Module& module, Id pointer) {
  constexpr int kMostSteps = 8;  // Past these, the wider scope serves too.
  for (int step = 0; step < kMostSteps && IsDerivation(module.Def(pointer).op); ++step)
    pointer = as::PointerUse(module.Def(pointer)).pointer();
  const Instruction base = module.Def(pointer);
  return base.op == Op::QVariable && VariableOp(base).storage == StorageClass::Workgroup;
}

// The pointer, the scope and the semantics. Compilers give OpenCL 1.2's atomics Workgroup scope
// though all workgroups share them, so only memory that is plainly the workgroup's gets that.
Operands StartOfAtomic(Builder& builder, const Instruction& atomic) {
  const Module& module = builder.module();
  const Id pointer = as::PointerUse(atomic).pointer();
  const Scope scope = IsInWorkgroupVariable(module, pointer) ? Scope::Workgroup : Scope::Device;
  Semantics semantics = Semantics::Of(module, atomic[kSemantics]);
  if (semantics.memory == 0)
    semantics.memory = Word(Mask::UniformMemory) | Word(Mask::WorkgroupMemory);
  if (atomic.op == Op::AtomicLoad) semantics.releases = false;
  if (atomic.op == Op::AtomicStore || atomic.op == Op::AtomicFlagClear) semantics.acquires = false;
  const bool compares =
      atomic.op == Op::AtomicCompareExchange || atomic.op == Op::AtomicCompareExchangeWeak;
  const bool failure_acquires =
      compares && Semantics::Of(module, as::AtomicCompareExchange(atomic).unequal()).acquires;
  semantics.acquires |= failure_acquires;
  Operands operands = {pointer, builder.Constant(Word(scope)), builder.Constant(semantics.bits())};
  if (compares)
    operands.push_back(
        builder.Constant(Semantics{failure_acquires, false, semantics.memory}.bits()));
  return operands;
}

// Vulkan's atomics on floats are an extension, so those that only move bits work on integers.
void TranslateAtomic(Builder& builder, const Instruction& atomic) {
  Module& module = builder.module();
  Operands operands = StartOfAtomic(builder, atomic);
  const Words values = atomic.operands(operands.size());
  if (atomic.op == Op::AtomicFlagClear || atomic.op == Op::AtomicFlagTestAndSet) {
    operands.push_back(builder.Constant(atomic.op == Op::AtomicFlagClear ? 0 : 1));
    if (atomic.op == Op::AtomicFlagClear) return builder.EmitAs(0, Op::AtomicStore, 0, operands);
    const Id old = builder.Emit(Op::AtomicExchange, builder.Uint(), operands);
    return builder.EmitAs(atomic.result, Op::INotEqual, atomic.type, {old, builder.Constant(0)});
  }
  const Op op = atomic.op == Op::AtomicCompareExchangeWeak ? Op::AtomicCompareExchange : atomic.op;
  const as::NumberType type(module.Def(
      op == Op::AtomicStore ? module.TypeOf(as::AtomicStore(atomic).value()) : atomic.type));
  const bool only_moves = op == Op::AtomicLoad || op == Op::AtomicStore || op == Op::AtomicExchange;
  const bool is_well_typed = values.empty() || module.TypeOf(values.front()) == type.result;
  if (type.op != Op::TypeFloat || !only_moves || type.width() != 32 || !is_well_typed) {
    operands.insert(operands.end(), values.begin(), values.end());
    return builder.EmitAs(atomic.result, op, atomic.type, operands);
  }
  for (const Id value : values) operands.push_back(builder.Bitcast(builder.Uint(), value));
  const Id old = builder.Emit(op, atomic.type != 0 ? builder.Uint() : 0, operands);
  if (old != 0) builder.EmitAs(atomic.result, Op::Bitcast, atomic.type, {old});
}

}  // namespace

bool Synchronizes(Op op) {
  return ClassOf(op) == OpClass::kAtomic || op == Op::ControlBarrier || op == Op::MemoryBarrier;
}

bool TranslateSynchronization(Builder& builder, const Instruction& instruction,
                              Reporter& reporter) {
  if (ClassOf(instruction.op) == OpClass::kAtomic) {
    TranslateAtomic(builder, instruction);
  } else if (instruction.op == Op::ControlBarrier) {
    TranslateBarrier(builder, as::ControlBarrier(instruction), reporter);
  } else if (instruction.op == Op::MemoryBarrier) {
    const as::MemoryBarrier fence(instruction);
    if (const uint32_t bits = FenceBits(builder.module(), fence.semantics()))
      builder.Emit(Op::MemoryBarrier, 0,
                   {EmitMemoryScope(builder, fence.memory()), builder.Constant(bits)});
  } else {
    return false;
  }
  return true;
}

bool OrdersBuffers(const Module& module, const Instruction& instruction) {
  const Id semantics =
      instruction.op == Op::ControlBarrier  ? as::ControlBarrier(instruction).semantics()
      : instruction.op == Op::MemoryBarrier ? as::MemoryBarrier(instruction).semantics()
      : IsAtomic(instruction.op)            ? instruction[kSemantics]
                                            : 0;
  return semantics != 0 &&
         (Semantics::Of(module, semantics).memory & Word(Mask::UniformMemory)) != 0;
}

}  // namespace qptr::ir
