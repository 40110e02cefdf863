#include "analyze/ranges.h"

#include "analyze/dataflow_sparse.h"
#include "analyze/range_analysis.h"
#include "qptr/operations.h"

namespace qptr::ir {

struct Ranges::Solution {
  Solution(const Module& module, std::optional<int64_t> steps)
      : bound(module.bound()),
        program(module),
        flow(program),
        analysis(flow, RangeGuards::kAll),
        facts(SolveSparse<FlowDirection::kForward>(flow, analysis, steps)) {}

  IntegerRange At(Id value, const FlowSite& site) const {
    const Instruction definition = program.module().Def(value);
    const auto read = [this](Id id) -> const IntegerRange& { return facts[id]; };
    if (definition.type == 0 || value >= bound) return analysis.Top(definition.type);
    if (IsConstant(definition.op)) return analysis.Transfer(definition, {read, site});
    if (!facts.is_solved() || site.function == nullptr) return facts[value];
    return analysis.At(value, {read, site}, RangeAnalysis::kDepthOfAnswers);
  }

  const Id bound;  // A pass may ask while it makes new values.
  const ProgramFlow program;
  const ValueFlow flow;
  const RangeAnalysis analysis;
  const ValueFacts<IntegerRange> facts;
};

Ranges::Ranges(const Module& module, std::optional<int64_t> steps)
    : solution_(std::make_unique<Solution>(module, steps)) {}

Ranges::~Ranges() = default;

IntegerRange Ranges::Of(Id value) const { return solution_->At(value, {}); }

IntegerRange Ranges::At(Id value, uint32_t position) const {
  return solution_->At(value, solution_->program.SiteOf(position));
}

bool Ranges::is_solved() const { return solution_->facts.is_solved(); }

}  // namespace qptr::ir
