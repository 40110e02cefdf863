#include "analyze/value_flow.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

Passing OverEdge(Id from, Id to, const FlowSite& edge, const DepthFirstSearch& search) {
  const bool goes_back = !search.IsReached(edge.block) || search.IsAncestor(edge.next, edge.block);
  return {from, to, edge, goes_back};
}

}  // namespace

// Finds what each load of a plain local gives, by searching back from it for the stores.
class LocalFollower {
 public:
  LocalFollower(ValueFlow& flow, const FunctionView& function, const DepthFirstSearch& search)
      : flow_(flow),
        module_(function.module()),
        function_(function),
        search_(search),
        numbers_(flow.variable_numbers_),
        steps_left_(kStepsPerInstruction * (function.range().end - function.range().begin)) {}

  void Run() {
    if (!function_.graph().predecessors(0).empty()) return;
    const std::span<const Instruction> entry = function_.code(0);
    const Positions variables = PositionsOf<Op::QVariable>(entry);
    if (variables.empty()) return;
    numbers_.resize(module_.bound());
    uint32_t number = 0;
    for (const uint32_t at : variables) numbers_[entry[at].result] = ++number;
    const Lists uses = FindUses(number);
    for (const uint32_t at : variables) {
      const Nodes own = uses[std::exchange(numbers_[entry[at].result], 0)];
      if (const Id type = steps_left_ > 0 ? PlainType(own) : 0) Follow(entry[at], type, own);
    }
  }

 private:
  // The search may cross every block for every variable. Past this, the rest stay memory.
  static constexpr int64_t kStepsPerInstruction = 32;
  // Each round drops the needless merges of about one level of loops.
  static constexpr int kRoundsOfDropping = 8;

  struct Merge {
    Node block = 0;
    Id value = 0;  // Its own id, or what it has turned out to be.
    absl::InlinedVector<std::pair<Id, Node>, 2> inputs;
  };
  // What a variable holds at the start or end of a block. That of another variable is out of date.
  struct Held {
    Id variable = 0;
    Id value = 0;
  };

  // By the number of a variable: where it is named, in `users_`.
  Lists FindUses(uint32_t variables) {
    const uint32_t begin = function_.block(0).begin;
    const std::span<const Instruction> body =
        std::span(module_.code).first(function_.range().end).subspan(begin);
    std::vector<Edge> entries;
    entries.reserve(body.size() / 2);
    users_.reserve(body.size() / 2);
    Node block = 0;
    for (const uint32_t at : ScanNaming(module_, body, numbers_)) {
      while (block + 1 < function_.size() && function_.block(block + 1).begin <= begin + at)
        ++block;
      ForEachId(module_, body[at], [&](size_t operand, Id id) {
        if (numbers_[id] == 0) return;
        entries.push_back({numbers_[id], static_cast<Node>(users_.size())});
        users_.push_back({begin + at, static_cast<uint32_t>(operand), block});
      });
    }
    return {variables + 1, entries};
  }

  // Zero if the variable is not plain.
  Id PlainType(Nodes uses) const {
    Id type = 0;
    for (const Node number : uses) {
      const Use& use = users_[number];
      const Instruction& user = module_.code[use.at];
      if (IsDebugInfo(module_, user)) continue;
      if ((user.op != Op::QLoad && user.op != Op::QStore) || use.operand != 0) return 0;
      const Access access = AsAccess(module_, user);
      if (access.flags != 0 || access.matrix_stride != 0 || (type != 0 && type != access.type) ||
          access.memory.Has(spv::MemoryAccessMask::Volatile))
        return 0;
      type = access.type;
    }
    return type;
  }

  void Follow(const Instruction& variable, Id type, Nodes uses) {
    const Id initializer = VariableOp(variable).initializer;
    if (initializer != 0 && module_.TypeOf(initializer) != type) return;
    first_ = flow_.bound();
    merges_.clear();
    loads_.clear();
    first_in_block_.clear();
    variable_ = variable.result;
    at_start_.resize(function_.size());
    at_end_.resize(function_.size());
    at_start_[0] = {variable_, initializer};
    for (const Node number : uses) {
      const Use& use = users_[number];
      const Instruction& user = module_.code[use.at];
      if (user.op == Op::QStore) at_end_[use.block] = {variable_, as::QStore(user).value()};
      if (user.op != Op::QLoad) continue;
      if (!Stores(use.block)) first_in_block_.push_back(loads_.size());
      loads_.push_back({at_end_[use.block].value, user.result, {&function_, use.block}});
    }
    for (const size_t load : first_in_block_) loads_[load].from = AtStart(loads_[load].site.block);
    if (!FindInputs()) return;
    DropNeedlessMerges();

    flow_.is_plain_local_[variable.result] = true;
    for (const Merge& merge : merges_) {
      const Id id = flow_.bound();
      flow_.merges_.push_back({type, function_.block(merge.block).begin});
      if (merge.value != id) continue;
      for (const auto& [value, block] : merge.inputs)
        flow_.Add(OverEdge(Resolve(value), id, {&function_, block, merge.block}, search_));
    }
    for (Passing& load : loads_) {
      load.from = Resolve(load.from);
      flow_.Add(load);
      if (load.from != 0) flow_.sources_[load.to] = load.from;
    }
  }

  bool Stores(Node block) const { return at_end_[block].variable == variable_; }

  // The walk ends, as each cycle that is reached has a block with two predecessors.
  Id AtStart(Node block) {
    if (!search_.IsReached(block)) return 0;
    absl::InlinedVector<Node, 16> walked;
    Id value = 0;
    for (;; --steps_left_) {
      if (at_start_[block].variable == variable_) {
        value = at_start_[block].value;
        break;
      }
      walked.push_back(block);
      const Nodes predecessors = function_.graph().predecessors(block);
      if (predecessors.size() != 1) {
        value = first_ + merges_.size();
        merges_.push_back({block, value, {}});
        break;
      }
      block = predecessors[0];
      if (Stores(block)) {
        value = at_end_[block].value;
        break;
      }
    }
    for (const Node each : walked) at_start_[each] = {variable_, value};
    return value;
  }

  bool FindInputs() {
    for (size_t next = 0; next < merges_.size() && steps_left_ > 0;) {
      const size_t number = next++;
      for (const Node block : function_.graph().predecessors(merges_[number].block)) {
        --steps_left_;
        if (!search_.IsReached(block)) continue;
        const Id value = Stores(block) ? at_end_[block].value : AtStart(block);
        merges_[number].inputs.emplace_back(value, block);
      }
    }
    return steps_left_ > 0;
  }

  // A merge only ever turns into another value that has not, so this ends.
  Id Resolve(Id value) {
    Id last = value;
    while (last >= first_ && merges_[last - first_].value != last)
      last = merges_[last - first_].value;
    while (value != last) value = std::exchange(merges_[value - first_].value, last);
    return last;
  }

  void DropNeedlessMerges() {
    for (int round = 0; round < kRoundsOfDropping; ++round) {
      bool has_dropped = false;
      for (size_t number = merges_.size(); number-- > 0;) has_dropped |= DropIfNeedless(number);
      if (!has_dropped) return;
    }
  }

  bool DropIfNeedless(size_t number) {
    const Id id = first_ + number;
    if (merges_[number].value != id) return false;
    Id only = id;
    for (const auto& [input, block] : merges_[number].inputs) {
      const Id value = Resolve(input);
      if (value == id) continue;
      if (only != id && only != value) return false;
      only = value;
    }
    merges_[number].value = only;
    return only != id;
  }

  ValueFlow& flow_;
  const Module& module_;
  const FunctionView& function_;
  const DepthFirstSearch& search_;
  std::vector<uint32_t>& numbers_;  // By id: those of the function's variables, from 1.
  int64_t steps_left_;
  std::vector<Use> users_;

  // Of the present variable. The value zero is that of unwritten memory.
  Id variable_ = 0;
  Id first_ = 0;
  std::vector<Merge> merges_;
  std::vector<Held> at_start_, at_end_;  // By block.
  std::vector<Passing> loads_;
  std::vector<size_t> first_in_block_;  // The loads that no store precedes in their block.
};

ValueFlow::ValueFlow(const ProgramFlow& program, Locals locals)
    : ValueFlow(program, [locals](const FunctionView&) { return locals; }, kFollowPhis) {}

ValueFlow::ValueFlow(const ProgramFlow& program,
                     absl::FunctionRef<Locals(const FunctionView&)> locals_of, Phis phis)
    : program_(program),
      phis_(phis),
      first_merge_(program.module().bound()),
      positions_(first_merge_),
      is_plain_local_(first_merge_) {
  const Module& module = program.module();
  for (uint32_t at = 0; at < module.code.size(); ++at) positions_[module.code[at].result] = at;
  for (const FunctionView& function : program.functions()) {
    positions_[program.IdOf(function)] = function.range().end - 1;
    AddFunction(function, locals_of(function));
  }
  if (sources_.empty()) return;
  // A stored value may itself have been loaded. It comes first in the code, if it is reached.
  for (const Instruction& load : module.code) {
    if (Id* source = sources_.Find(load.result)) *source = SourceOf(*source);
  }
}

void ValueFlow::AddFunction(const FunctionView& function, Locals locals) {
  const Module& module = program_.module();
  const Id id = program_.IdOf(function);
  if (program_.IsOpen(id)) {
    for (uint32_t at = function.range().begin; at < function.block(0).begin; ++at) {
      if (module.code[at].op == Op::FunctionParameter)
        Add({0, module.code[at].result, {&function}});
    }
    Add({id, 0, {&function}});
  }
  std::optional<DepthFirstSearch> search;
  if (phis_ == kFollowPhis || locals == kFollowLocals) search.emplace(function.graph(), 0);
  for (Node block = 0; block < function.size(); ++block) {
    for (const Instruction& instruction : function.code(block)) {
      if (IsAnyCall(instruction.op)) AddCall(instruction, {&function, block});
      if (instruction.op == Op::ReturnValue)
        AddAcrossCall(as::ReturnValue(instruction).value(), id, {&function, block});
      if (phis_ == kLeavePhis || instruction.op != Op::Phi) continue;
      for (size_t operand = 0; operand + 1 < instruction.count; operand += 2) {
        const Node from = function.Find(instruction[operand + 1]);
        if (from != kNoNode)
          Add(OverEdge(instruction[operand], instruction.result, {&function, from, block},
                       *search));
      }
    }
  }
  if (locals == kFollowLocals) LocalFollower(*this, function, *search).Run();
}

void ValueFlow::AddCall(const Instruction& call, const FlowSite& site) {
  const Module& module = program_.module();
  const Words arguments = call.operands(as::FunctionCall::kArguments);
  const ProgramFlow::Callees callees = program_.CalleesOf(call);
  for (const Id callee : callees.functions) {
    const FunctionView& function = *program_.Find(callee);
    size_t next = 0;
    for (uint32_t at = function.range().begin; at < function.block(0).begin; ++at) {
      if (module.code[at].op == Op::FunctionParameter)
        AddAcrossCall(next < arguments.size() ? arguments[next++] : 0, module.code[at].result,
                      site);
    }
    AddAcrossCall(callee, call.result, site);
  }
  if (call.op != Op::FunctionCall) Add({call[0], 0, site});
  if (!callees.may_be_unknown) return;
  for (const Id argument : arguments) Add({argument, 0, site});
  Add({0, call.result, site});
}

void ValueFlow::AddAcrossCall(Id from, Id to, const FlowSite& site) {
  if (TypeOf(from) == TypeOf(to)) return Add({from, to, site, /*may_close_cycle=*/true});
  Add({from, 0, site});
  Add({0, to, site});
}

Id ValueFlow::TypeOf(Id value) const {
  return IsMerge(value) ? merges_[value - first_merge_].type : Def(value).type;
}

uint32_t ValueFlow::PositionOf(Id value) const {
  if (value < first_merge_) return positions_[value];
  return IsMerge(value) ? merges_[value - first_merge_].position : 0;
}

bool ValueFlow::Covers(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (op == Op::QLoad || op == Op::QStore) {
    const Id pointer = as::PointerUse(instruction).pointer();
    return pointer < first_merge_ && is_plain_local_[pointer];
  }
  return IsAnyCall(op) || (op == Op::Phi && phis_ == kFollowPhis) || op == Op::ReturnValue ||
         op == Op::Function || op == Op::FunctionParameter;
}

}  // namespace qptr::ir
