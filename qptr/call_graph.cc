#include "qptr/call_graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {

CallGraph::CallGraph(const Module& module) {
  const Positions positions =
      PositionsOf<Op::Function, Op::FunctionParameter, Op::FunctionCall>(module.code);
  size_t parameters = 0, calls = 0;
  for (const uint32_t at : positions) {
    parameters += module.code[at].op == Op::FunctionParameter ? 1 : 0;
    calls += module.code[at].op == Op::FunctionCall ? 1 : 0;
  }
  // The lists do not move once they are reserved, so each function's can grow where it is.
  parameters_.reserve(parameters);
  calls_.reserve(calls);
  functions_.Reserve(module.bound(), positions.size() - parameters - calls);
  Function outside;
  Function* function = &outside;
  for (const uint32_t at : FetchedAhead(module, positions, FetchedAhead::kOperands)) {
    const Instruction& part = module.code[at];
    if (part.op == Op::Function) {
      function = &(functions_[part.result] = {.id = part.result});
    } else if (part.op == Op::FunctionParameter) {
      parameters_.push_back(part.result);
      function->parameters = Words(parameters_).last(function->parameters.size() + 1);
    } else {
      calls_.push_back(part);
      function->calls = std::span(calls_).last(function->calls.size() + 1);
    }
  }
  for (const Instruction& call : calls_) {
    if (Function* callee = functions_.Find(as::FunctionCall(call).function())) ++callee->callers;
  }
}

CallGraph::Order CallGraph::Sort() const {
  constexpr uint32_t kUnseen = 0, kOpen = ~0U;
  Order order;
  order.callers_first.reserve(functions().size());
  absl::InlinedVector<uint32_t, 16> depths(functions().size(), kUnseen);
  const auto depth_of = [&](const Function* function) -> uint32_t& {
    return depths[function - functions().data()];
  };
  absl::InlinedVector<std::pair<const Function*, size_t>, 8> stack;
  const auto open = [&](const Function* function) {
    if (depth_of(function) != kUnseen) return;
    depth_of(function) = kOpen;
    stack.emplace_back(function, 0);
  };
  for (const Function& root : functions()) {
    for (open(&root); !stack.empty();) {
      const Function* function = stack.back().first;
      if (const size_t next = stack.back().second++; next < function->calls.size()) {
        const Function* callee = functions_.Find(function->calls[next][0]);
        if (callee == nullptr) continue;
        if (depth_of(callee) == kOpen) order.recursive_calls.push_back(function->calls[next]);
        open(callee);
        continue;
      }
      uint32_t deepest = 0;
      for (const Instruction& call : function->calls) {
        const Function* callee = functions_.Find(as::FunctionCall(call).function());
        if (callee != nullptr && depth_of(callee) != kOpen)
          deepest = std::max(deepest, depth_of(callee));
      }
      depth_of(function) = deepest + 1;
      order.depth = std::max(order.depth, deepest + 1);
      order.callers_first.push_back(function);
      stack.pop_back();
    }
  }
  std::ranges::reverse(order.callers_first);
  return order;
}

}  // namespace qptr::ir
