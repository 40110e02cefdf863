#include "simplify/callers.h"

#include <algorithm>
#include <utility>

#include "qptr/dead_code.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "simplify/indirect_calls.h"

namespace qptr::ir {
namespace {

using Callers = IdMap<std::vector<Id>>;

Callers FindCallers(const CallGraph& calls) {
  Callers callers;
  for (const Function& function : calls.functions()) {
    for (const Instruction& call : function.calls)
      callers[as::FunctionCall(call).function()].push_back(function.id);
  }
  return callers;
}

// Adds `start` and all its callers to `seen`, and gives those that were new.
std::vector<Id> Climb(const Callers& callers, Id start, absl::flat_hash_set<Id>& seen) {
  if (!seen.insert(start).second) return {};
  std::vector<Id> found = {start};
  for (size_t next = 0; next < found.size(); ++next) {
    const std::vector<Id>* list = callers.Find(found[next]);
    if (list == nullptr) continue;
    for (const Id caller : *list) {
      if (seen.insert(caller).second) found.push_back(caller);
    }
  }
  return found;
}

}  // namespace

// Kosaraju's algorithm: the order is a reverse postorder.
std::vector<std::vector<Id>> FindCycles(const CallGraph& calls) {
  const CallGraph::Order order = calls.Sort();
  if (order.recursive_calls.empty()) return {};
  const Callers callers = FindCallers(calls);
  absl::flat_hash_set<Id> seen;
  std::vector<std::vector<Id>> cycles;
  for (const Function* function : order.callers_first) {
    std::vector<Id> members = Climb(callers, function->id, seen);
    const auto is_own = [&](const Instruction& call) {
      return as::FunctionCall(call).function() == function->id;
    };
    if (members.size() > 1 || (members.size() == 1 && std::ranges::any_of(function->calls, is_own)))
      cycles.push_back(std::move(members));
  }
  return cycles;
}

absl::flat_hash_set<Id> FunctionsThatReach(const Module& module,
                                           absl::FunctionRef<bool(const Instruction&)> matches) {
  const Callers callers = FindCallers(CallGraph(module));
  absl::flat_hash_set<Id> found;
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (matches(instruction)) Climb(callers, function, found);
  }
  return found;
}

absl::flat_hash_set<Id> FunctionsReachedFrom(const CallGraph& calls, std::span<const Id> roots) {
  absl::flat_hash_set<Id> reached;
  for (std::vector<Id> pending(roots.begin(), roots.end()); !pending.empty();) {
    const Id function = pending.back();
    pending.pop_back();
    if (!reached.insert(function).second) continue;
    for (const Instruction& call : calls.Find(function).calls)
      pending.push_back(as::FunctionCall(call).function());
  }
  return reached;
}

std::vector<Id> RootFunctions(const Module& module) {
  std::vector<Id> roots;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) roots.push_back(as::EntryPoint(entry).entry_point());
  }
  absl::flat_hash_set<Id> pointed_to;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::ConstantFunctionPointerINTEL) pointed_to.insert(FunctionOf(global));
  }
  const CallGraph calls(module);
  for (const Function& function : calls.functions()) {
    if (IsLinked(module, function.id) ||
        (function.callers == 0 && !pointed_to.contains(function.id))) {
      roots.push_back(function.id);
    }
  }
  return roots;
}

void KeepReachedFunctions(Module& module, std::span<const Id> roots) {
  const absl::flat_hash_set<Id> reached = FunctionsReachedFrom(CallGraph(module), roots);
  std::vector<Instruction> code;
  code.reserve(module.code.size());
  bool stays = true;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) stays = reached.contains(instruction.result);
    if (stays) code.push_back(instruction);
    if (instruction.op == Op::FunctionEnd) stays = true;
  }
  module.code = std::move(code);
  ForgetUndefined(module);
}

}  // namespace qptr::ir
