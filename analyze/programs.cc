#include "analyze/programs.h"

#include <ranges>
#include <vector>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

absl::flat_hash_set<Id> FindLoneProgram(const Module& module, const CallGraph& calls) {
  std::vector<Id> pending;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) pending.push_back(as::EntryPoint(entry).entry_point());
  }
  if (pending.size() > 1) return {};
  const bool is_library = pending.empty();
  for (const Function& function : calls.functions()) {
    if (is_library || module.Has(function.id, Decoration::LinkageAttributes))
      pending.push_back(function.id);
  }
  absl::flat_hash_set<Id> reached;
  while (!pending.empty()) {
    const Id function = pending.back();
    pending.pop_back();
    if (!reached.insert(function).second) continue;
    for (const Instruction& call : calls.Find(function).calls)
      pending.push_back(as::FunctionCall(call).function());
  }
  return reached;
}

// A large value is followed as a pointer to the memory that it came from.
bool MayTouchMemory(const Module& module, const Instruction& instruction) {
  const Op type = module.Def(instruction.type).op;
  return type == Op::QType || type == Op::TypeStruct || type == Op::TypeArray ||
         IsAccess(module, instruction);
}

DisjointSets FindPrograms(const Module& module, const CallGraph& calls) {
  DisjointSets programs;
  std::vector<bool> touches(module.bound());
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (MayTouchMemory(module, instruction)) touches[function] = true;
    ForEachId(module, instruction, [&](size_t, Id id) {
      const as::QVariable variable(module.Def(id));
      if (variable.op != Op::QVariable || variable.storage_class() == StorageClass::Function)
        return;
      touches[function] = true;
      if (variable.storage_class() == StorageClass::StorageBuffer) programs.Join(function, id);
    });
  }
  const CallGraph::Order order = calls.Sort();
  for (const Function* caller : std::views::reverse(order.callers_first)) {
    for (const Instruction& call : caller->calls) {
      // In a cycle of calls, the callee may not have been seen yet.
      if (!touches[as::FunctionCall(call).function()] && order.recursive_calls.empty()) continue;
      touches[caller->id] = true;
      programs.Join(caller->id, as::FunctionCall(call).function());
    }
  }
  return programs;
}

}  // namespace qptr::ir
