#include "analyze/dataflow_sparse.h"

#include <algorithm>

#include "qptr/grammar.h"

namespace qptr::ir::internal {

std::vector<SparseStep> ListSparseSteps(const ValueFlow& flow, FlowDirection direction) {
  const bool is_forward = direction == FlowDirection::kForward;
  const Module& module = flow.program().module();
  std::vector<SparseStep> steps;
  const auto add = [&](const Instruction& instruction, const FlowSite& site) {
    if (flow.Covers(instruction)) return;
    if (is_forward) {
      if (instruction.type != 0)
        steps.push_back({instruction.result, 0, nullptr, &instruction, site});
      return;
    }
    ForEachId(module, instruction, [&](size_t operand, Id id) {
      if (module.TypeOf(id) != 0)
        steps.push_back({id, static_cast<uint32_t>(operand), nullptr, &instruction, site});
    });
  };
  for (const Instruction& global : module.globals) add(global, {});
  for (uint32_t at = 0; at < module.code.size(); ++at)
    add(module.code[at], flow.program().SiteOf(at));
  for (const Passing& passing : flow.passings()) {
    const Id to = is_forward ? passing.to : passing.from;
    if (to != 0 && to < flow.bound()) steps.push_back({to, 0, &passing, nullptr, passing.site});
  }
  std::ranges::stable_sort(steps, {}, [&](const SparseStep& step) {
    return uint64_t{flow.PositionOf(step.to)} << 32 | step.to;
  });
  if (!is_forward) std::ranges::reverse(steps);
  return steps;
}

}  // namespace qptr::ir::internal
