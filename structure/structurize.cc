#include "structure/structurize.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "structure/constructs.h"
#include "structure/convergence.h"
#include "structure/emit.h"
#include "structure/knots.h"
#include "structure/loop_frames.h"
#include "structure/outline.h"
#include "structure/output.h"
#include "structure/phis.h"
#include "structure/pieces.h"
#include "structure/rounds.h"
#include "structure/steps.h"

namespace qptr::ir {
namespace structure {
namespace {

// The functions that branch and have no merge instruction.
std::vector<FunctionRange> FindCandidates(const Module& module) {
  std::vector<FunctionRange> ranges;
  uint32_t begin = 0, at = 0;
  bool branches = false, merges = false;
  for (const Instruction& instruction : module.code) {
    const Op op = instruction.op;
    branches |= op == Op::Branch || op == Op::BranchConditional || op == Op::Switch;
    merges |= IsMerge(op);
    if (op == Op::Function) {
      begin = at;
      branches = merges = false;
    }
    ++at;
    if (op == Op::FunctionEnd && branches && !merges) ranges.push_back({begin, at});
  }
  return ranges;
}

// Whether each branch just leads to the label after it, which takes no graph to see.
bool IsStraight(const Module& module, FunctionRange range) {
  for (uint32_t at = range.begin; at + 1 < range.end; ++at) {
    const as::Branch branch(module.code[at]);
    if (branch.op == Op::BranchConditional || branch.op == Op::Switch) return false;
    if (branch.op == Op::Branch && branch.target_label() != module.code[at + 1].result)
      return false;
  }
  return true;
}

// Without a choice or a branch backwards, blocks are structured as they are.
bool NeedsMerges(const FunctionView& function) {
  for (Node block = 0; block < function.size(); ++block) {
    const Nodes next = function.graph().successors(block);
    if (next.size() > 1 || function.terminator(block).op == Op::Switch) return true;
    if (!next.empty() && next.front() <= block) return true;
  }
  return false;
}

// Rewrites functions in the order of the code.
class Structurizer {
 public:
  explicit Structurizer(Module& module)
      : module_(module), convergence_(module), reporter_(module), output_(module) {
    output_.builder.Reserve();
  }

  void Rewrite(const FunctionView& function) {
    const Phis phis(function);
    // The validator would find these faults, but the new branches and phis would hide them from it.
    if (module_.Exhausted() || !CheckEntry(function) || !CheckSwitches(function) ||
        !phis.Check(reporter_))
      return;
    if (const auto pieces = Plan(function)) {
      output_.builder.Copy(copied_, function.range().begin);
      EmitFunction(function, phis, *pieces, output_);
      copied_ = function.range().end;
    } else if (!module_.Exhausted()) {
      const Instruction& start = module_.code[function.range().begin];
      reporter_.Error(Problem::kLimit, start,
                      absl::StrCat("the loops of ", reporter_.Name(start.result),
                                   " would nest past SPIR-V's limit of ", kMostNesting),
                      "move the inner loops, which have derivatives or group operations, into "
                      "another function");
    }
  }

  Diagnostics Finish() {
    output_.builder.Copy(copied_, module_.code.size());
    output_.builder.Commit();
    std::erase_if(module_.names, [&](const Instruction& name) {
      return name.op == Op::Name && module_.Def(as::Name(name).target()).op == Op::Nop;
    });
    return reporter_.Finish();
  }

 private:
  bool CheckEntry(const FunctionView& function) {
    const Nodes sources = function.graph().predecessors(0);
    if (sources.empty()) return true;
    reporter_.Error(Problem::kMalformed, function.terminator(sources.front()),
                    "a branch leads to the first block of its function",
                    "start the function with a block that only branches to that one");
    return false;
  }

  // The reader has checked them, but an earlier pass may have seen through an ill-typed selector.
  bool CheckSwitches(const FunctionView& function) {
    for (Node block = 0; block < function.size(); ++block) {
      const Instruction& choice = function.terminator(block);
      if (choice.op != Op::Switch) continue;
      bool fits = true;
      ForEachTarget(module_, choice,
                    [&](size_t index) { fits &= function.Find(choice[index]) != kNoNode; });
      if (fits) continue;
      reporter_.Error(Problem::kMalformed, choice,
                      "the selector of a switch is a copy of a value of another width",
                      "convert the value to the selector's type");
      return false;
    }
    return true;
  }

  // Nothing if the constructs would nest too deep, or the module is exhausted.
  std::optional<std::vector<Piece>> Plan(const FunctionView& function) {
    std::vector<Edge> followers;
    if (FindSteps(function, convergence_, steps_)) {
      const std::optional<Knots> uneven = FindUnevenLoops(steps_, module_);
      if (!uneven) return std::nullopt;
      Tie(*uneven, steps_);
      Cycles cycles(steps_);
      Tie(FindTangledLoops(steps_, cycles.loops), steps_);
      if (cycles.graph.size() != steps_.size()) cycles = Cycles(steps_);
      followers = FrameLoops(steps_, cycles);
    }
    const Outline outline(steps_, followers);
    const Constructs constructs(steps_, outline);
    if (constructs.nesting() > kMostNesting) return std::nullopt;
    return CutPieces(steps_, constructs);
  }

  Module& module_;
  const ConvergenceTable convergence_;
  Reporter reporter_;
  Output output_;
  Steps steps_;
  uint32_t copied_ = 0;  // How much of the old code the output stands for.
};

}  // namespace
}  // namespace structure

Diagnostics Structurize(Module& module) {
  if (module.TargetsKernel()) return {};
  std::optional<structure::Structurizer> structurizer;
  for (const FunctionRange range : structure::FindCandidates(module)) {
    if (structure::IsStraight(module, range)) continue;
    const FunctionView function(module, range);
    if (!structure::NeedsMerges(function)) continue;
    if (!structurizer) structurizer.emplace(module);
    structurizer->Rewrite(function);
  }
  return structurizer ? structurizer->Finish() : Diagnostics();
}

}  // namespace qptr::ir
