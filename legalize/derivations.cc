#include "legalize/derivations.h"

#include <cstdint>
#include <vector>

#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kMostSteps = 32;

struct Run {
  Id base = 0;
  uint32_t steps = 0;
};

bool IsDynamic(Op op) { return IsOneOf<Op::QIndex, Op::QStep, Op::QElement>(op); }

bool MayHaveLongRun(const Module& module) {
  uint32_t steps = 0;
  for (const Instruction& instruction : module.code) {
    steps += IsDynamic(instruction.op) ? 1 : 0;
    if (steps > kMostSteps) return true;
  }
  return false;
}

}  // namespace

bool ForgetViews(Module& module) {
  bool changed = false;
  for (Instruction& view : module.code) {
    if (view.op != Op::QView) continue;
    view = module.Make(Op::QOffset, view.type, view.result, {as::QView(view).pointer(), 0, 0},
                       view.origin);
    changed = true;
  }
  return changed;
}

bool CutLongDerivations(Module& module) {
  if (!MayHaveLongRun(module)) return false;
  Builder builder(module);
  const Positions derivations(module.code,
                              [](const Instruction& at) { return IsDerivation(at.op); });
  IdMap<Run> runs;
  runs.Reserve(module.bound(), derivations.size());
  size_t copied = 0;
  for (const size_t position : FetchedAhead(module, derivations, FetchedAhead::kOperands)) {
    const Instruction& derived = module.code[position];
    const Id from = as::PointerUse(derived).pointer();
    Run run = runs.ValueOr(from, {.base = from});
    if (IsDynamic(derived.op) && ++run.steps > kMostSteps) {
      builder.Copy(copied, position);
      builder.origin = derived.origin;
      const Id copy = builder.Emit(Op::CopyObject, derived.type, {from});
      // Nothing else says which storage class a kernel's pointer has.
      if (module.HasPhysicalPointers())
        module.Annotate(module.Make(Op::QDeclare, 0, 0, {copy, DeclaredType(module, run.base)}));
      builder.code.push_back(module.With(derived, as::PointerUse::kPointer, copy));
      copied = position + 1;
      run = {copy, 1};
    }
    runs[derived.result] = run;
  }
  if (copied == 0) return false;
  builder.Copy(copied, module.code.size());
  builder.Commit();
  return true;
}

}  // namespace qptr::ir
