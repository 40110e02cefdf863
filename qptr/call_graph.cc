#include "qptr/call_graph.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {

CallGraph::CallGraph(const Module& module) : number_(module.bound()) {
  for (uint32_t at = 0; at < module.code.size(); ++at) {
    const Instruction& instruction = module.code[at];
    if (instruction.op == Op::Function) {
      Function& function = functions_.emplace_back();
      function.id = instruction.result;
      function.begin = function.end = at;
      number_[function.id] = static_cast<uint32_t>(functions_.size());
    }
    if (functions_.empty()) continue;
    Function& function = functions_.back();
    if (instruction.op == Op::FunctionParameter) function.parameters.push_back(instruction.result);
    if (instruction.op == Op::FunctionCall) function.calls.push_back(instruction);
    if (instruction.op == Op::FunctionEnd) function.end = at + 1;
  }
  for (const Function& function : functions_) {
    for (const Instruction& call : function.calls) {
      if (Find(call[0]).id != 0) ++functions_[number_[call[0]] - 1].callers;
    }
  }
}

CallGraph::Order CallGraph::Sort() const {
  constexpr uint32_t kUnseen = 0, kOpen = ~0U;
  Order order;
  std::vector<uint32_t> depth(functions_.size(), kUnseen);
  const auto depth_of = [&](Id id) -> uint32_t& { return depth[number_[id] - 1]; };
  std::vector<std::pair<const Function*, size_t>> stack;
  for (const Function& root : functions_) {
    if (depth_of(root.id) != kUnseen) continue;
    depth_of(root.id) = kOpen;
    stack.emplace_back(&root, 0);
    while (!stack.empty()) {
      const Function& function = *stack.back().first;
      if (const size_t next = stack.back().second++; next < function.calls.size()) {
        const Function& callee = Find(function.calls[next][0]);
        if (callee.id == 0) continue;
        if (depth_of(callee.id) == kOpen) order.recursive_calls.push_back(function.calls[next]);
        if (depth_of(callee.id) != kUnseen) continue;
        depth_of(callee.id) = kOpen;
        stack.emplace_back(&callee, 0);
        continue;
      }
      uint32_t deepest = 0;
      for (const Instruction& call : function.calls) {
        if (Find(call[0]).id == 0 || depth_of(call[0]) == kOpen) continue;
        deepest = std::max(deepest, depth_of(call[0]));
      }
      depth_of(function.id) = deepest + 1;
      order.depth = std::max(order.depth, deepest + 1);
      order.callers_first.push_back(&function);
      stack.pop_back();
    }
  }
  std::ranges::reverse(order.callers_first);
  return order;
}

}  // namespace qptr::ir
