#include "legalize/derivations.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "qptr/builder.h"
#include "qptr/id_map.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kMostSteps = 32;

struct Run {
  Id base = 0;
  uint32_t steps = 0;
};

bool IsDynamic(Op op) { return op == Op::QIndex || op == Op::QStep || op == Op::QElement; }

}  // namespace

bool CutLongDerivations(Module& module) {
  if (std::ranges::count_if(module.code, IsDynamic, &Instruction::op) <= kMostSteps) return false;
  Builder builder(module);
  IdMap<Run> runs;
  size_t copied = 0;
  for (size_t position = 0; position < module.code.size(); ++position) {
    const Instruction& derived = module.code[position];
    if (!IsDerivation(derived.op)) continue;
    Run run = runs.ValueOr(derived[0], {.base = derived[0]});
    if (IsDynamic(derived.op) && ++run.steps > kMostSteps) {
      builder.Copy(copied, position);
      builder.origin = derived.origin;
      const Id copy = builder.Emit(Op::CopyObject, derived.type, {derived[0]});
      // Nothing else says which storage class a kernel's pointer has.
      if (module.HasPhysicalPointers())
        module.Annotate(module.Make(Op::QDeclare, 0, 0, {copy, DeclaredType(module, run.base)}));
      builder.code.push_back(module.With(derived, 0, copy));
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
