// Sparse dataflow: one fact for each value, over the whole module.
//
// An analysis is a lattice and a transfer function. The solver carries the facts through phis,
// calls, returns and plain locals, and joins those of all the calls of a function.
//
//   struct Analysis {
//     using Fact = ...;         // Joinable. Its default value is the least: "never computed".
//     Fact Top(Id type) const;  // The most general fact of a value of this type.
//
//     // Forward: the fact of the result.
//     Fact Transfer(const Instruction&, const FactReader<Fact>& of) const;
//     // Backward: what this use adds to the fact of the operand at this index.
//     Fact Transfer(const Instruction&, size_t operand, const FactReader<Fact>& of) const;
//
//     // Optional: what a passing adds to its target, in place of the fact of its source.
//     Fact Pass(const Passing&, const FactReader<Fact>& of) const;
//     // Optional: what a value gets from outside the module, in place of the most general fact.
//     Fact Outside(Id value) const;
//     // Optional, in place of `Fact::Widen`: widening that knows the value, and is kept to cycles.
//     Fact Widen(Id value, const Fact& grown, const Fact& before) const;
//   };
//
// If `Fact` has a `Meet`, a few more rounds win back some of what widening lost.

#ifndef QPTR_ANALYZE_DATAFLOW_SPARSE_H_
#define QPTR_ANALYZE_DATAFLOW_SPARSE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "analyze/dataflow_engine.h"
#include "analyze/program_flow.h"
#include "analyze/value_flow.h"
#include "qptr/module.h"

namespace qptr::ir {

// Gives a transfer function the fact of any value. The function runs again if that grows.
template <typename Fact>
struct FactReader {
  const Fact& operator()(Id value) const { return read(value); }

  absl::FunctionRef<const Fact&(Id)> read;
  FlowSite site;  // Of the instruction or the passing.
};

template <typename Fact>
class ValueFacts {
 public:
  ValueFacts(std::vector<Fact> facts, bool is_solved)
      : facts_(std::move(facts)), is_solved_(is_solved) {}

  // For a function, of its result. An id that the module lacks has the most general fact.
  const Fact& operator[](Id value) const { return facts_[value < facts_.size() ? value : 0]; }
  // False if the work passed its bound. Each value then has the most general fact.
  bool is_solved() const { return is_solved_; }

 private:
  std::vector<Fact> facts_;
  bool is_solved_;
};

namespace internal {

// One contribution to a value's fact, from a passing or else from an instruction.
struct SparseStep {
  Id to = 0;
  uint32_t operand = 0;
  const Passing* passing = nullptr;
  const Instruction* instruction = nullptr;
  FlowSite site;
};

// Those of one value lie together, and the values in the direction's order.
std::vector<SparseStep> ListSparseSteps(const ValueFlow& flow, FlowDirection direction);

template <FlowDirection kDirection, typename Analysis>
class SparseSolver {
 public:
  using Fact = typename Analysis::Fact;

  SparseSolver(const ValueFlow& flow, const Analysis& analysis, std::optional<int64_t> steps)
      : flow_(flow),
        analysis_(analysis),
        steps_(ListSparseSteps(flow, kDirection)),
        engine_(steps.value_or(DefaultDataflowSteps(flow.program().module()))) {}

  ValueFacts<Fact> Solve() {
    engine_.AddNodes(flow_.bound());
    engine_.Restate(0) = analysis_.Top(0);
    for (uint32_t number = 0; number < steps_.size(); ++number) engine_.Add(number);
    const bool is_solved =
        engine_.Solve([this](uint32_t number, Widening& widening) { Run(number, widening); });
    if constexpr (requires(const Fact& fact) { fact.Meet(fact); }) {
      for (int round = 0; round < kRoundsOfNarrowing && engine_.Spend(0); ++round) {
        if (!Narrow()) break;
      }
    }
    for (Id id = 0; !is_solved && id < flow_.bound(); ++id)
      engine_.Restate(id) = analysis_.Top(flow_.TypeOf(id));
    return {engine_.TakeFacts(), is_solved};
  }

 private:
  static constexpr bool kIsForward = kDirection == FlowDirection::kForward;
  static constexpr int kRoundsOfNarrowing = 6;
  // What lies after many loops changes with each of them.
  static constexpr uint8_t kChangesOutsideCycles = 64;

  Fact Evaluate(uint32_t number) {
    const auto read = [&](Id value) -> const Fact& {
      engine_.Spend(1);
      if (value >= flow_.bound()) value = 0;
      if (reads_.emplace(number, value).second) engine_.Reads(number, value);
      return engine_[value];
    };
    const SparseStep& step = steps_[number];
    const FactReader<Fact> of{read, step.site};
    if (step.passing != nullptr) return Pass(*step.passing, step.to, of);
    if constexpr (kIsForward) {
      return analysis_.Transfer(*step.instruction, of);
    } else {
      return analysis_.Transfer(*step.instruction, size_t{step.operand}, of);
    }
  }

  Fact Pass(const Passing& passing, Id to, const FactReader<Fact>& of) const {
    const Id source = kIsForward ? passing.from : passing.to;
    if constexpr (requires { analysis_.Outside(to); }) {
      if (source == 0) return analysis_.Outside(to);
    }
    if constexpr (requires { analysis_.Pass(passing, of); }) {
      if (source != 0) return analysis_.Pass(passing, of);
    }
    return source == 0 ? analysis_.Top(flow_.TypeOf(to)) : of(source);
  }

  void Run(uint32_t number, Widening& widening) {
    const SparseStep& step = steps_[number];
    Fact more = Evaluate(number);
    if constexpr (requires { analysis_.Widen(step.to, more, more); }) {
      const bool is_on_cycle = step.passing != nullptr && step.passing->may_close_cycle;
      if (is_on_cycle ? widening.IsDue() : widening.IsDue(kChangesOutsideCycles)) {
        const Fact& known = engine_[step.to];
        more = known.Join(more);
        if (more != known) more = analysis_.Widen(step.to, more, known);
      }
    }
    engine_.Spend(CostOfFact(more));
    engine_.Raise(step.to, more, widening);
  }

  // Facts that hold give facts that hold, so this may stop anywhere. Says whether any shrank.
  bool Narrow() {
    bool has_shrunk = false;
    for (uint32_t number = 0; number < steps_.size() && engine_.Spend(1);) {
      const Id value = steps_[number].to;
      Fact fact = Evaluate(number++);
      while (number < steps_.size() && steps_[number].to == value)
        fact = fact.Join(Evaluate(number++));
      if (fact == engine_[value]) continue;
      fact = fact.Meet(engine_[value]);
      has_shrunk |= fact != engine_[value];
      engine_.Restate(value) = std::move(fact);
    }
    return has_shrunk;
  }

  const ValueFlow& flow_;
  const Analysis& analysis_;
  const std::vector<SparseStep> steps_;
  DataflowEngine<LatticeOf<Fact>, uint32_t> engine_;  // A node is an id, and a constraint a step.
  absl::flat_hash_set<std::pair<uint32_t, Id>> reads_;
};

}  // namespace internal

// `steps` replaces the usual bound on the work.
template <FlowDirection kDirection, typename Analysis>
ValueFacts<typename Analysis::Fact> SolveSparse(const ValueFlow& flow, const Analysis& analysis,
                                                std::optional<int64_t> steps = {}) {
  return internal::SparseSolver<kDirection, Analysis>(flow, analysis, steps).Solve();
}

template <FlowDirection kDirection, typename Analysis>
ValueFacts<typename Analysis::Fact> SolveSparse(const Module& module, const Analysis& analysis,
                                                std::optional<int64_t> steps = {}) {
  const ProgramFlow program(module);
  return SolveSparse<kDirection>(ValueFlow(program), analysis, steps);
}

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_DATAFLOW_SPARSE_H_
