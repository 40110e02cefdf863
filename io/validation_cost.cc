#include "io/validation_cost.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/call_graph.h"
#include "qptr/function_view.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"

namespace qptr {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Instruction;
using ir::Op;

// A step is one link of a chain of dominators. These were measured against that.
constexpr double kStepsPerConstruct = 8, kStepsPerTypeNode = 32, kStepsPerValueNode = 8;
constexpr double kStepsPerCall = 32, kStepsPerEntryCall = 96, kStepsPerPairOfEntries = 8;

struct Cost {
  double steps = 0;
  Instruction worst;  // Where the cost is highest.
  std::string cause;
};

// The validator walks a type as a tree, at its definition and at each variable or value.
Cost CostOfTypes(const ir::Module& module) {
  Cost cost{.cause = "the types have too many nested members"};
  std::vector<double> nodes(module.bound());
  const auto nodes_of = [&](Id type) { return type < nodes.size() ? nodes[type] : 0; };
  double most = 0;
  const auto visit = [&](const Instruction& instruction) {
    double size = 0;
    if (instruction.op == Op::TypeStruct) {
      for (const Id member : instruction.operands()) size += 1 + nodes_of(member);
    } else if (instruction.op == Op::TypeArray || instruction.op == Op::TypeRuntimeArray) {
      size = 1 + nodes_of(as::SequenceType(instruction).element_type());
    } else if (instruction.op == Op::TypePointer) {
      size = 1 + nodes_of(as::TypePointer(instruction).pointee());
    } else if (instruction.op == Op::Variable) {
      size = nodes_of(module.Def(instruction.type)[1]);
    } else {
      cost.steps += nodes_of(instruction.type) * kStepsPerValueNode;
      return;
    }
    if (instruction.result < nodes.size()) nodes[instruction.result] = size;
    cost.steps += size * kStepsPerTypeNode;
    if (size > most) cost.worst = instruction;
    most = std::max(most, size);
  };
  std::ranges::for_each(module.globals, visit);
  std::ranges::for_each(module.code, visit);
  return cost;
}

// The validator compares all entry points, and from each function follows all the calls that it
// reaches. So does this, much faster, until it has counted `most_steps`.
Cost CostOfCalls(const ir::Module& module, const ir::CallGraph& calls, double most_steps) {
  const std::vector<ir::Function>& functions = calls.functions();
  ir::IdMap<uint32_t> numbers;
  for (uint32_t number = 0; number < functions.size(); ++number)
    numbers[functions[number].id] = number;
  std::vector<std::vector<uint32_t>> callees(functions.size());
  for (uint32_t number = 0; number < functions.size(); ++number) {
    for (const Instruction& call : functions[number].calls)
      callees[number].push_back(numbers[as::FunctionCall(call).function()]);
  }
  std::vector<double> weights(functions.size(), kStepsPerCall);
  double entries = 0;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    weights[numbers[as::EntryPoint(entry).entry_point()]] += kStepsPerEntryCall;
    ++entries;
  }
  Cost cost{.steps = entries * entries / 2 * kStepsPerPairOfEntries,
            .cause = "there are too many entry points, or too many functions reach many others"};
  std::vector<size_t> reached_from(functions.size(), functions.size());
  std::vector<uint32_t> pending;
  for (uint32_t start = 0; start < functions.size() && cost.steps <= most_steps; ++start) {
    size_t followed = 0;
    for (pending = {start}; !pending.empty();) {
      const std::vector<uint32_t>& next = callees[pending.back()];
      pending.pop_back();
      followed += next.size();
      for (const uint32_t callee : next) {
        if (std::exchange(reached_from[callee], start) != start) pending.push_back(callee);
      }
    }
    cost.steps += static_cast<double>(followed) * weights[start];
  }
  return cost;
}

// The graph that the validator's rules for constructs are about: a header also leads to its merge
// block and its continue target.
ir::Graph StructuralGraph(const ir::FunctionView& function) {
  std::vector<ir::Edge> edges;
  for (ir::Node block = 0; block < function.size(); ++block) {
    const auto add = [&](Id label) {
      if (const ir::Node to = function.Find(label); to != ir::kNoNode) edges.push_back({block, to});
    };
    const Instruction& branch = function.terminator(block);
    ForEachTarget(function.module(), branch, [&](size_t index) { add(branch[index]); });
    const Instruction merge = function.merge(block);
    if (merge.op != Op::Nop) add(as::SelectionMerge(merge).merge_block());
    if (merge.op == Op::LoopMerge) add(as::LoopMerge(merge).continue_target());
  }
  return {function.size(), std::move(edges)};
}

// The validator walks a block's dominators for each of its instructions, and for each construct
// that holds it.
Cost CostOfFlow(const ir::Module& module) {
  Cost cost;
  uint32_t deepest = 0, farthest = 0;
  for (const ir::FunctionRange range : ir::FunctionRanges(module)) {
    const ir::FunctionView function(module, range);
    if (function.size() <= 1) continue;
    const ir::DominatorTree dominators(StructuralGraph(function));
    std::vector<uint32_t> nestings(function.size());
    for (const ir::Node block : dominators.preorder()) {
      const uint32_t nesting = nestings[block], distance = dominators.depth(block) + 1;
      const auto length = static_cast<double>(function.code(block).size() - 1);
      cost.steps += (kStepsPerConstruct * nesting + length) * distance;
      farthest = std::max(farthest, distance);
      const as::SelectionMerge merge(function.merge(block));
      const bool is_header = merge.op != Op::Nop;
      for (const ir::Node child : dominators.children(block)) {
        nestings[child] =
            nesting + (is_header && function.block(child).label != merge.merge_block() ? 1 : 0);
      }
      if (is_header && nesting >= deepest) {
        deepest = nesting + 1;
        cost.worst = merge;
      }
    }
  }
  cost.cause =
      absl::StrCat("control flow nests ", deepest, " deep and runs ", farthest, " blocks long");
  return cost;
}

}  // namespace

ir::Diagnostics CheckValidationCost(const ir::Module& module, const ValidationLimits& limits,
                                    Checked checked) {
  const ir::CallGraph calls(module);
  const ir::CallGraph::Order order = calls.Sort();
  // Legalizing has more to say about recursion.
  const bool skips_calls = checked == Checked::kInput && !order.recursive_calls.empty();
  if (const uint32_t depth = order.depth; !skips_calls && depth > limits.validated_call_depth) {
    return {
        {.problem = ir::Problem::kLimit,
         .message = absl::StrCat("calls nest ", depth, " deep, past the limit of ",
                                 limits.validated_call_depth, " that holds while validation is on"),
         .hint = "use --skip-validation, or raise the limit with --max-validated-call-depth"}};
  }

  const uint32_t limit = limits.validation_work;
  const bool is_output = checked == Checked::kOutput;
  const Cost costs[] = {is_output ? CostOfFlow(module) : Cost(),
                        skips_calls ? Cost() : CostOfCalls(module, calls, limit * 1e6),
                        is_output ? CostOfTypes(module) : Cost()};
  if (costs[0].steps + costs[1].steps + costs[2].steps <= limit * 1e6) return {};

  const auto& [steps, at, cause] = *std::ranges::max_element(costs, {}, &Cost::steps);
  const std::string message = absl::StrCat("validation would take more than the limit of ", limit,
                                           " million steps: ", cause);
  const std::string hint = "use --skip-validation, or raise the limit with --max-validation-work";
  if (at.op == Op::Nop) return {{.problem = ir::Problem::kLimit, .message = message, .hint = hint}};
  ir::Reporter reporter(module);
  reporter.Error(ir::Problem::kLimit, at, message, hint);
  return reporter.Finish();
}

}  // namespace qptr
