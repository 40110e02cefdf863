#include "simplify/initializers.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/named_operands.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

// Marks the global variables, and the constants that are made from one.
std::vector<bool> FindAddressed(const Module& module) {
  std::vector<bool> marks(module.bound());
  for (const Instruction& global : module.globals)
    marks[global.result] = global.op == Op::QVariable;
  for (const Instruction& global : module.globals) {
    if (global.type == 0 || global.op == Op::Constant || IsDebugInfo(module, global)) continue;
    ForEachId(module, global, [&](size_t, Id id) {
      if (marks[id]) marks[global.result] = true;
    });
  }
  return marks;
}

}  // namespace

bool StoreInitializersPerEntryPoint(Module& module) {
  if (std::ranges::count(module.entry_points, Op::EntryPoint, &Instruction::op) < 2) return false;
  const std::vector<bool> is_addressed = FindAddressed(module);
  const auto moves = [&](const Instruction& global) {
    return global.op == Op::QVariable && VariableOp(global).storage == StorageClass::Private &&
           is_addressed[VariableOp(global).initializer] &&
           !module.Has(global.result, Decoration::LinkageAttributes);
  };
  if (std::ranges::none_of(module.globals, moves)) return false;

  const Lists named = FindNamed(module, is_addressed);
  std::vector<bool> is_entry_point(module.bound());
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) is_entry_point[as::EntryPoint(entry).entry_point()] = true;
  }
  std::vector<Id> visits(module.bound());  // The entry point that last reached each.
  Builder builder(module);
  size_t copied = 0;
  for (const FunctionRange range : FunctionRanges(module)) {
    const Id function = module.code[range.begin].result;
    if (!is_entry_point[function] || module.Exhausted()) continue;
    const FunctionView view(module, range);
    if (view.size() == 0) continue;
    const size_t body = view.block(0).begin + HeadSize(view.code(0));
    builder.Copy(std::exchange(copied, body), body);
    for (std::vector<Id> pending = {function}; !pending.empty();) {
      const Instruction reached = module.Def(pending.back());
      pending.pop_back();
      builder.origin = reached.origin;
      if (moves(reached))
        builder.Store(VariableOp(reached).initializer, {.pointer = reached.result});
      module.CountGrowth(named[reached.result].size() / 2);
      for (const Id id : named[reached.result]) {
        if (std::exchange(visits[id], function) != function) pending.push_back(id);
      }
    }
  }
  builder.Copy(copied, module.code.size());
  builder.Commit();
  for (Instruction& global : module.globals) {
    if (!moves(global)) continue;
    global = module.With(global, VariableOp::kInitializer, 0);
    module.RemoveAnnotations(global.result, [](const Instruction& annotation) {
      return annotation.op == Op::Decorate &&
             as::Decorate(annotation).decoration() == Decoration::NonWritable;
    });
  }
  return true;
}

}  // namespace qptr::ir
