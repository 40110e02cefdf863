#include "io/dominance.h"

#include <cstddef>
#include <vector>

#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/operations.h"

namespace qptr {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Node;
using ir::Op;

// `homes` is for the block of each value that is in one. No function uses another's.
void CheckFunction(const ir::FunctionView& function, std::vector<Node>& homes,
                   ir::Reporter& reporter) {
  const ir::DominatorTree& dominators = function.dominators();
  for (Node block = 0; block < function.size(); ++block) {
    for (const Instruction& value : function.code(block).subspan(1)) homes[value.result] = block;
  }
  for (Node block = 0; block < function.size(); ++block) {
    if (!dominators.IsReached(block)) continue;
    for (const Instruction& user : function.code(block)) {
      if (IsDebugInfo(function.module(), user)) continue;
      ForEachId(function.module(), user, [&](size_t operand, Id value) {
        if (homes[value] == ir::kNoNode) return;
        const Node used_in = user.op == Op::Phi ? function.Find(user[operand + 1]) : block;
        if (used_in == ir::kNoNode || !dominators.IsReached(used_in)) return;
        if (dominators.Dominates(homes[value], used_in)) return;
        reporter.Error(ir::Problem::kMalformed, user,
                       reporter.Name(value) + " is not defined on every way to this use",
                       "define it in a block that dominates this one, or pass it through an OpPhi");
      });
    }
  }
}

}  // namespace

ir::Diagnostics CheckDominance(const ir::Module& module) {
  std::vector<Node> homes(module.bound(), ir::kNoNode);
  ir::Reporter reporter(module);
  for (const ir::FunctionRange range : ir::FunctionRanges(module)) {
    const ir::FunctionView function(module, range);
    if (function.size() > 1) CheckFunction(function, homes, reporter);
  }
  return reporter.Finish();
}

}  // namespace qptr
