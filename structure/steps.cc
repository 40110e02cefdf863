#include "structure/steps.h"

#include <algorithm>
#include <utility>

#include "structure/tables.h"

namespace qptr::ir::structure {
namespace {

void MarkSharedCases(const FunctionView& function, const DepthFirstSearch& search, Steps& steps) {
  Table<Node> named_by(function.size(), kNoNode);
  for (const Step& step : steps) {
    if (!step.is_switch) continue;
    const Instruction& terminator = function.terminator(step.value);
    ForEachTarget(function.module(), terminator, [&](size_t index) {
      const Node target = function.Find(terminator[index]);
      if (std::exchange(named_by[target], step.value) == step.value)
        steps[search.number[target]].is_shared_case = true;
    });
  }
}

}  // namespace

bool FindSteps(const FunctionView& function, const ConvergenceTable& convergence, Steps& steps) {
  const Graph& graph = function.graph();
  const DepthFirstSearch search(graph, 0);
  steps.clear();
  steps.reserve(std::max(kUsualSteps, 2 * search.preorder.size()));  // Loops add some.
  bool has_cycle = false, has_switch = false;
  for (const Node block : search.preorder) {
    const auto [label, begin, terminator] = function.block(block);
    const Op op = function.terminator(block).op;
    const Nodes successors = graph.successors(block);
    Step& step = steps.emplace_back();
    step.kind = Step::kBlock;
    step.value = step.rank = block;
    step.weight = terminator + 1 - begin;
    step.convergence = convergence.Of(begin, terminator);
    step.is_switch = op == Op::Switch && successors.size() > 1;
    step.is_trap =
        successors.empty() && !IsOneOf<Op::Return, Op::ReturnValue, Op::EmitMeshTasksEXT>(op);
    has_switch |= step.is_switch;
    for (const Node next : successors) {
      step.next.push_back(search.number[next]);
      has_cycle |= search.IsAncestor(next, block);
    }
  }
  if (has_switch) MarkSharedCases(function, search, steps);
  return has_cycle;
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
