#include "kernel/work_groups.h"

#include "kernel/bit_packing.h"
#include "kernel/retyping.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

// A larger workgroup takes turns.
constexpr uint32_t kSlots = 256;

uint32_t SizeOf(const Module& module, Id type) { return ComponentBits(module, type) / 8; }

}  // namespace

Id WorkGroups::Prefix(const Reduction& reduction, Id value, Id count) {
  const Id type = module_.TypeOf(value);
  Id& function = functions_[{&reduction, type}];
  if (function == 0) function = PrefixFunction(reduction, type);
  return builder_.Emit(Op::FunctionCall, type, {function, value, count});
}

Id WorkGroups::Broadcast(Id value, Id index) {
  const Id type = module_.TypeOf(value);
  Id& function = functions_[{nullptr, type}];
  if (function == 0) function = BroadcastFunction(type);
  return builder_.Emit(Op::FunctionCall, type, {function, value, index});
}

Access WorkGroups::Slot(Id type, Id index) {
  const uint32_t size = SizeOf(module_, type);
  Id& slots = slots_[type];
  if (slots == 0) {
    slots = builder_.NewGlobal(Op::QVariable, builder_.Pointer(),
                               Operands{Word(StorageClass::Workgroup), 0, kSlots * size,
                                        ArrayType(builder_, type, kSlots), 0});
  }
  return {.pointer = builder_.Element(slots, index, size, kSlots)};
}

void WorkGroups::Barrier() {
  builder_.Barrier(spv::Scope::Workgroup, spv::MemorySemanticsMask::WorkgroupMemory);
}

Id WorkGroups::Minimum(Id a, Id b) {
  return builder_.Emit(Op::ExtInst, builder_.Uint(), {builder_.Glsl(), GLSLstd450UMin, a, b});
}

// Leaves in each of `count` slots the combination of all up to it. In step k, the upper half of
// each run of 2^(k+1) slots takes in the last of the lower half, which nobody writes in that step.
void WorkGroups::ScanSlots(FunctionBuilder& function, const Reduction& reduction, Id type, Id own,
                           Id count) {
  GroupBuilder& b = builder_;
  const Id highest =
      b.Emit(Op::ExtInst, b.Uint(), {b.Glsl(), GLSLstd450FindUMsb, b.Apply(Op::ISub, count, 1)});
  function.Loop(b.Apply(Op::IAdd, highest, 1), [&](Id step) {
    const Id half = b.Apply2(Op::ShiftLeftLogical, b.Constant(1), step);
    const Id is_upper = b.Test(Op::INotEqual, b.Apply2(Op::BitwiseAnd, own, half), b.Constant(0));
    EmitIf(b, function, b.Test(Op::LogicalAnd, is_upper, b.Test(Op::ULessThan, own, count)), [&] {
      const Id run_end = b.Apply2(Op::BitwiseOr, own, b.Apply(Op::ISub, half, 1));
      const Id lower = b.Load(type, Slot(type, b.Apply2(Op::ISub, run_end, half)));
      const Access slot = Slot(type, own);
      b.Store(reduction.Combine(b, lower, b.Load(type, slot)), slot);
    });
    Barrier();
  });
}

Id WorkGroups::PrefixFunction(const Reduction& reduction, Id type) {
  GroupBuilder& b = builder_;
  FunctionBuilder function(b, "qptr.work_group_scan", type);
  const Id value = function.Parameter(type);
  const Id wanted = function.Parameter(b.Uint());
  const Access sum = {.pointer = function.Variable(type, SizeOf(module_, type))};
  b.Store(reduction.IdentityOf(b, type), sum);
  const Id index = b.LocalIndex();
  const Id all = b.Invocations();
  function.Loop(b.Apply(Op::UDiv, b.Apply(Op::IAdd, all, kSlots - 1), kSlots), [&](Id turn) {
    const Id first = b.Apply(Op::IMul, turn, kSlots);
    const Id own = b.Apply2(Op::ISub, index, first);
    const Id count = Minimum(b.Apply2(Op::ISub, all, first), b.Constant(kSlots));
    EmitIf(b, function, b.Test(Op::ULessThan, own, count),
           [&] { b.Store(value, Slot(type, own)); });
    Barrier();
    ScanSlots(function, reduction, type, own, count);
    EmitIf(b, function, b.Test(Op::UGreaterThan, wanted, first), [&] {
      const Id taken = Minimum(b.Apply2(Op::ISub, wanted, first), count);
      const Id part = b.Load(type, Slot(type, b.Apply(Op::ISub, taken, 1)));
      // The identity would turn a sum of -0 into 0, and a minimum of NaNs into infinity.
      const Id is_first = b.Test(Op::IEqual, turn, b.Constant(0));
      b.Store(b.Select(type, is_first, part, reduction.Combine(b, b.Load(type, sum), part)), sum);
    });
    Barrier();
  });
  function.Return(b.Load(type, sum));
  return function.Finish();
}

Id WorkGroups::BroadcastFunction(Id type) {
  GroupBuilder& b = builder_;
  FunctionBuilder function(b, "qptr.work_group_broadcast", type);
  const Id value = function.Parameter(type);
  const Id index = function.Parameter(b.Uint());
  const Access slot = Slot(type, b.Constant(0));
  EmitIf(b, function, b.Test(Op::IEqual, b.LocalIndex(), index), [&] { b.Store(value, slot); });
  Barrier();
  const Id shared = b.Load(type, slot);
  Barrier();
  function.Return(shared);
  return function.Finish();
}

}  // namespace qptr::ir
