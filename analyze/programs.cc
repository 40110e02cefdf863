#include "analyze/programs.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

DisjointSets JoinAll(const CallGraph& calls, const Roots& roots) {
  DisjointSets program;
  for (const Function& function : calls.functions()) program.Join(0, function.id);
  for (const Root& root : roots.all()) {
    if (root.storage == StorageClass::StorageBuffer) program.Join(0, root.id);
  }
  return program;
}

}  // namespace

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

DisjointSets FindPrograms(const Module& module, const CallGraph& calls, const Roots& roots) {
  if (std::ranges::count(module.entry_points, Op::EntryPoint, &Instruction::op) == 1)
    return JoinAll(calls, roots);
  std::vector<uint8_t> is_global(module.bound());  // Whether it is a variable that outlives a call.
  for (const Root& root : roots.all())
    is_global[root.id] =
        root.storage != StorageClass::Function && module.Def(root.id).op == Op::QVariable;
  DisjointSets programs;
  std::vector<uint8_t> touches(module.bound());
  const IdScanner scanner(module);
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (!touches[function]) touches[function] = MayTouchMemory(module, instruction);
    if (!scanner.NamesAny(instruction, MarksIn(is_global))) continue;
    ForEachId(module, instruction, [&](size_t, Id id) {
      if (!is_global[id]) return;
      touches[function] = true;
      if (roots.Find(id)->storage == StorageClass::StorageBuffer) programs.Join(function, id);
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
