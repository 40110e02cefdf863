#include "structure/steps.h"

#include <utility>

namespace qptr::ir::structure {

Steps StepsOf(const FunctionView& function, const ConvergenceTable& convergence) {
  const DepthFirstSearch search(function.graph(), 0);
  Steps steps(search.preorder.size());
  std::vector<Node> named_by(function.size(), kNoNode);
  for (const Node block : search.preorder) {
    const Instruction& terminator = function.terminator(block);
    Step& step = steps[search.number[block]];
    step.kind = Step::kBlock;
    step.value = step.rank = block;
    step.weight = function.code(block).size();
    step.convergence = convergence.Of(function.code(block));
    for (const Node next : function.graph().successors(block)) {
      step.next.push_back(search.number[next]);
    }
    step.is_switch = terminator.op == Op::Switch && step.next.size() > 1;
    step.is_trap = step.next.empty() && terminator.op != Op::Return &&
                   terminator.op != Op::ReturnValue && terminator.op != Op::EmitMeshTasksEXT;
    if (!step.is_switch) continue;
    ForEachTarget(function.module(), terminator, [&](size_t index) {
      const Node target = function.Find(terminator[index]);
      if (std::exchange(named_by[target], block) == block) {
        steps[search.number[target]].is_shared_case = true;
      }
    });
  }
  return steps;
}

Graph GraphOf(const Steps& steps) {
  std::vector<Edge> edges;
  edges.reserve(2 * steps.size());
  for (Node from = 0; from < steps.size(); ++from) {
    for (const Node to : steps[from].next) edges.push_back({from, to});
  }
  return {static_cast<uint32_t>(steps.size()), std::move(edges)};
}

}  // namespace qptr::ir::structure
