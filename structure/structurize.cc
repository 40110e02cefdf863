#include "structure/structurize.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/shape.h"
#include "structure/constructs.h"
#include "structure/convergence.h"
#include "structure/emit.h"
#include "structure/knots.h"
#include "structure/loop_frames.h"
#include "structure/outline.h"
#include "structure/pieces.h"
#include "structure/rounds.h"
#include "structure/steps.h"

namespace qptr::ir {
namespace structure {
namespace {

// Without a choice or a branch backwards, blocks are structured as they are.
bool NeedsMerges(const Module& module, FunctionRange range) {
  bool branches = false;
  for (uint32_t at = range.begin; at < range.end; ++at) {
    const Op op = module.code[at].op;
    if (IsMerge(op)) return false;
    branches |= op == Op::Branch || op == Op::BranchConditional || op == Op::Switch;
  }
  if (!branches) return false;
  const FunctionView function(module, range);
  for (Node block = 0; block < function.size(); ++block) {
    const Nodes next = function.graph().successors(block);
    if (next.size() > 1 || function.terminator(block).op == Op::Switch) return true;
    if (!next.empty() && next.front() <= block) return true;
  }
  return false;
}

// The validator would find these faults, but the new branches and phis would hide them from it.
bool CheckEdges(const FunctionView& function, Reporter& reporter) {
  const Graph& graph = function.graph();
  if (!graph.predecessors(0).empty()) {
    reporter.Error(Problem::kMalformed, function.terminator(graph.predecessors(0).front()),
                   "a branch leads to the first block of its function",
                   "start the function with a block that only branches to that one");
    return false;
  }
  std::vector<Id> named_by(function.size());
  for (Node block = 0; block < function.size(); ++block) {
    const Nodes sources = graph.predecessors(block);  // In ascending order.
    for (const Instruction& phi : function.code(block)) {
      if (phi.op != Op::Phi) continue;
      bool fits = block != 0;
      for (size_t at = 1; at < phi.count && fits; at += 2) {
        const Node from = function.Find(phi[at]);
        fits = std::ranges::binary_search(sources, from);
        if (fits) named_by[from] = phi.result;
      }
      if (fits &&
          std::ranges::all_of(sources, [&](Node from) { return named_by[from] == phi.result; }))
        continue;
      reporter.Error(Problem::kMalformed, phi,
                     reporter.Name(phi.result) + " does not name the blocks that branch to its own",
                     "give it one value for each of them, and no other");
      return false;
    }
  }
  return true;
}

// Nothing if the constructs would nest too deep, or the module is exhausted.
std::optional<std::vector<Piece>> Plan(Steps steps, Module& module) {
  const std::optional<Knots> uneven = FindUnevenLoops(steps, module);
  if (!uneven) return std::nullopt;
  Tie(*uneven, steps);
  Tie(FindTangledLoops(steps), steps);
  const std::vector<Edge> followers = FrameLoops(steps);
  const Outline outline(steps, followers);
  const Constructs constructs(steps, outline);
  if (constructs.nesting() > kMostNesting) return std::nullopt;
  return CutPieces(steps, constructs);
}

Diagnostics Rewrite(Module& module, const std::vector<FunctionRange>& ranges) {
  const ConvergenceTable convergence(module);
  Reporter reporter(module);
  Shapes shapes(module);
  Builder builder(module);
  builder.Reserve();
  uint32_t copied = 0;
  for (const FunctionRange range : ranges) {
    const FunctionView function(module, range);
    if (module.Exhausted() || !CheckEdges(function, reporter)) continue;
    if (const auto pieces = Plan(StepsOf(function, convergence), module)) {
      builder.Copy(copied, range.begin);
      EmitFunction(function, *pieces, builder, shapes);
      copied = range.end;
    } else if (!module.Exhausted()) {
      const Instruction& start = module.code[range.begin];
      reporter.Error(Problem::kLimit, start,
                     absl::StrCat("the loops of ", reporter.Name(start.result),
                                  " would nest past SPIR-V's limit of ", kMostNesting),
                     "move the inner loops, which have derivatives or group operations, into "
                     "another function");
    }
  }
  builder.Copy(copied, module.code.size());
  builder.Commit();
  std::erase_if(module.names, [&](const Instruction& name) {
    return name.op == Op::Name && module.Def(as::Name(name).target()).op == Op::Nop;
  });
  return reporter.Finish();
}

}  // namespace
}  // namespace structure

Diagnostics Structurize(Module& module) {
  if (module.TargetsKernel()) return {};
  std::vector<FunctionRange> ranges = FunctionRanges(module);
  std::erase_if(ranges,
                [&](FunctionRange range) { return !structure::NeedsMerges(module, range); });
  return ranges.empty() ? Diagnostics() : structure::Rewrite(module, ranges);
}

}  // namespace qptr::ir
