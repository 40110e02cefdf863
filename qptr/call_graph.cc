#include "qptr/call_graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

CallGraph::CallGraph(const Module& module) {
  struct Start {
    Id function;
    size_t parameters;
    size_t calls;
  };
  absl::InlinedVector<Start, 8> starts;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) {
      starts.push_back({instruction.result, parameters_.size(), calls_.size()});
    } else if (instruction.op == Op::FunctionParameter) {
      parameters_.push_back(instruction.result);
    } else if (instruction.op == Op::FunctionCall) {
      calls_.push_back(instruction);
    }
  }
  starts.push_back({0, parameters_.size(), calls_.size()});
  for (size_t number = 0; number + 1 < starts.size(); ++number) {
    const Start& start = starts[number];
    const Start& end = starts[number + 1];
    functions_[start.function] = {
        .id = start.function,
        .parameters = Words(parameters_).first(end.parameters).subspan(start.parameters),
        .calls = std::span(calls_).first(end.calls).subspan(start.calls)};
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
