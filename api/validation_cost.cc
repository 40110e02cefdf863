#include "api/validation_cost.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/call_graph.h"
#include "qptr/id_map.h"

namespace qptr {
namespace {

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
      size = 1 + nodes_of(instruction[0]);
    } else if (instruction.op == Op::TypePointer) {
      size = 1 + nodes_of(instruction[1]);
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
      callees[number].push_back(numbers[call[0]]);
  }
  std::vector<double> weights(functions.size(), kStepsPerCall);
  double entries = 0;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    weights[numbers[entry[1]]] += kStepsPerEntryCall;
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

// The validator walks a block's dominators for each of its instructions, and for each construct
// that holds it. Blocks are taken along their branches, since their order need not show nesting.
class FlowWalk {
 public:
  explicit FlowWalk(const ir::Module& module) : module_(module), bodies_(module.bound()) {
    for (size_t at = 0; at < module.code.size(); ++at) {
      const Instruction& label = module.code[at];
      if (label.op == Op::Label && label.result < bodies_.size()) bodies_[label.result] = at + 1;
    }
    for (const Instruction& label : module.code) {
      if (label.op == Op::Label) Reach(label.result, {});
      for (; next_ < blocks_.size(); ++next_) Visit(blocks_[next_]);
    }
  }

  Cost cost() const {
    return {cost_.steps, cost_.worst,
            absl::StrCat("control flow nests ", deepest_.nesting, " deep and runs ", farthest_,
                         " blocks long")};
  }

 private:
  struct Block {
    uint32_t body = 0;
    uint32_t nesting = 0;
    uint32_t distance = 0;  // In branches from the entry, which bounds its count of dominators.
  };

  // A block's nesting is what it is first reached with. A merge block is reached from its header.
  void Reach(Id label, const Block& from) {
    if (label >= bodies_.size() || bodies_[label] == 0) return;
    blocks_.push_back({bodies_[label], from.nesting, from.distance + 1});
    bodies_[label] = 0;
  }

  void Visit(Block block) {
    farthest_ = std::max(farthest_, block.distance);
    cost_.steps += kStepsPerConstruct * block.nesting * block.distance;
    const std::vector<Instruction>& code = module_.code;
    for (size_t at = block.body; at < code.size() && code[at].op != Op::Label; ++at) {
      cost_.steps += block.distance;
      if (code[at].op == Op::SelectionMerge || code[at].op == Op::LoopMerge) {
        Reach(code[at][0], block);
        if (++block.nesting > deepest_.nesting) {
          deepest_ = block;
          cost_.worst = code[at];
        }
      }
      ReachTargets(code[at], block);
    }
  }

  void ReachTargets(const Instruction& branch, const Block& from) {
    if (branch.op == Op::Branch) Reach(branch[0], from);
    if (branch.op == Op::LoopMerge) Reach(branch[1], from);
    if (branch.op == Op::BranchConditional) {
      Reach(branch[1], from);
      Reach(branch[2], from);
    }
    if (branch.op == Op::Switch) {
      const size_t case_words = module_.Def(module_.TypeOf(branch[0]))[0] > 32 ? 3 : 2;
      for (size_t at = 1; at < branch.count; at += case_words) Reach(branch[at], from);
    }
  }

  const ir::Module& module_;
  std::vector<uint32_t> bodies_;  // By label: where its block's code starts, until it is reached.
  std::vector<Block> blocks_;
  size_t next_ = 0;
  Cost cost_;
  Block deepest_;
  uint32_t farthest_ = 0;
};

}  // namespace

ir::Diagnostics CheckValidationCost(const ir::Module& module, const Limits& limits,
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
  const Cost costs[] = {FlowWalk(module).cost(),
                        skips_calls ? Cost() : CostOfCalls(module, calls, limit * 1e6),
                        checked == Checked::kOutput ? CostOfTypes(module) : Cost()};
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
