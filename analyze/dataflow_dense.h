// Dense dataflow: one fact for each point between instructions, over the whole module.
//
// An analysis is a lattice and a transfer function. The solver carries the facts along branches,
// into callees and back, and joins those of all the calls of a function. Below, "start" and "end"
// are in the analysis's direction: a backward one starts where a function returns.
//
//   struct Analysis {
//     using Fact = ...;  // Joinable. Its default value is the least: "no path leads here".
//     Fact Top() const;  // The most general fact.
//     Fact Boundary(Id function) const;  // At the start of a function that outside code calls.
//     void Transfer(const Instruction&, Fact&) const;  // Of a call, after its callees.
//
//     // Optional: what happens on an edge between blocks.
//     void Cross(const FlowSite& edge, Fact&) const;
//     // Optional: the fact at a callee's start, in place of that at the call.
//     Fact Enter(const Instruction& call, Id callee, const Fact& at_call) const;
//     // Optional: the fact past a call, in place of that at the callee's end. For code that the
//     // module lacks, `callee` is zero and `at_end` the most general fact.
//     Fact Leave(const Instruction& call, Id callee, const Fact& at_call, const Fact& at_end)
//     const;
//   };

#ifndef QPTR_ANALYZE_DATAFLOW_DENSE_H_
#define QPTR_ANALYZE_DATAFLOW_DENSE_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analyze/dataflow_engine.h"
#include "analyze/program_flow.h"
#include "qptr/graph.h"
#include "qptr/module.h"

namespace qptr::ir {
namespace internal {

// The blocks, cut past each call. Facts are kept only at the start of each stretch, at the start
// and end of each function, and nowhere else. Those are the nodes, and stretches come first.
class Stretches {
 public:
  struct Stretch {
    FlowSite site;
    uint32_t first = 0;  // In `Module::code`, and in the direction's order.
    uint32_t last = 0;
    bool is_block_start = false;
    bool is_block_end = false;  // If not, `last` is a call, and the next stretch goes on from it.
  };

  Stretches(const ProgramFlow& program, FlowDirection direction);

  uint32_t size() const { return stretches_.size(); }
  const Stretch& operator[](Node node) const { return stretches_[node]; }
  // kNoNode if the instruction is in no block.
  Node Holding(uint32_t position) const {
    return position < holders_.size() ? holders_[position] : kNoNode;
  }

 private:
  std::vector<Stretch> stretches_;
  std::vector<Node> holders_;
};

constexpr uint32_t NextPosition(uint32_t position, FlowDirection direction) {
  return direction == FlowDirection::kForward ? position + 1 : position - 1;
}

template <FlowDirection kDirection, typename Analysis>
class DenseSolver {
 public:
  using Fact = typename Analysis::Fact;

  DenseSolver(const ProgramFlow& program, const Analysis& analysis, const Stretches& stretches,
              int64_t steps)
      : program_(program), analysis_(analysis), stretches_(stretches), engine_(steps) {}

  // By node. Nothing if the steps ran out.
  std::optional<std::vector<Fact>> Solve() {
    engine_.AddNodes(stretches_.size() + 2 * program_.functions().size());
    for (const FunctionView& function : program_.functions()) {
      const Id id = program_.IdOf(function);
      Widening widening;
      if (program_.IsOpen(id)) Raise(StartOf(function), analysis_.Boundary(id), widening);
    }
    for (Node node = 0; node < stretches_.size(); ++node) AddConstraints(node);
    const bool is_solved = engine_.Solve([this](const Constraint& constraint, Widening& widening) {
      if (!constraint.is_start) return Run(constraint.stretch, widening);
      Raise(constraint.stretch, engine_[StartOf(*stretches_[constraint.stretch].site.function)],
            widening);
    });
    return is_solved ? std::optional(engine_.TakeFacts()) : std::nullopt;
  }

 private:
  static constexpr bool kIsForward = kDirection == FlowDirection::kForward;

  struct Constraint {
    Node stretch;
    bool is_start;  // It gives the stretch the fact at its function's start, instead of running it.
  };

  Node StartOf(const FunctionView& function) const {
    return stretches_.size() + 2 * (&function - program_.functions().data());
  }
  Node EndOf(const FunctionView& function) const { return StartOf(function) + 1; }
  static bool Returns(const FlowSite& site) {
    const Op op = site.function->terminator(site.block).op;
    return op == Op::Return || op == Op::ReturnValue;
  }

  void AddConstraints(Node node) {
    const Stretches::Stretch& stretch = stretches_[node];
    if (stretch.is_block_start && (kIsForward ? stretch.site.block == 0 : Returns(stretch.site)))
      engine_.Reads(engine_.Add({node, true}), StartOf(*stretch.site.function));
    const uint32_t constraint = engine_.Add({node, false});
    engine_.Reads(constraint, node);
    if (stretch.is_block_end) return;
    for (const Id callee : program_.CalleesOf(program_.module().code[stretch.last]).functions)
      engine_.Reads(constraint, EndOf(*program_.Find(callee)));
  }

  void Raise(Node node, const Fact& fact, Widening& widening) {
    if (engine_.Spend(1 + CostOfFact(fact))) engine_.Raise(node, fact, widening);
  }

  void Run(Node node, Widening& widening) {
    // An instruction touches a small part of a large fact.
    constexpr int64_t kPartsPerStep = 64;
    const Stretches::Stretch& stretch = stretches_[node];
    Fact fact = engine_[node];
    for (uint32_t at = stretch.first;; at = NextPosition(at, kDirection)) {
      if (!engine_.Spend(1 + CostOfFact(fact) / kPartsPerStep)) return;
      const Instruction& instruction = program_.module().code[at];
      if (IsAnyCall(instruction.op)) fact = Call(instruction, fact, widening);
      analysis_.Transfer(instruction, fact);
      if (at == stretch.last) break;
    }
    if (!stretch.is_block_end) return Raise(node + 1, fact, widening);

    const FunctionView& function = *stretch.site.function;
    const Node block = stretch.site.block;
    if (kIsForward ? Returns(stretch.site) : block == 0) Raise(EndOf(function), fact, widening);
    const Graph& graph = function.graph();
    for (const Node other : kIsForward ? graph.successors(block) : graph.predecessors(block)) {
      const Block& next = function.block(other);
      const Node to = stretches_.Holding(kIsForward ? next.begin : next.terminator);
      const FlowSite edge{&function, kIsForward ? block : other, kIsForward ? other : block};
      if constexpr (requires { analysis_.Cross(edge, fact); }) {
        if (!engine_.Spend(1)) return;
        Fact crossed = fact;
        analysis_.Cross(edge, crossed);
        Raise(to, crossed, widening);
      } else {
        Raise(to, fact, widening);
      }
    }
  }

  Fact Call(const Instruction& call, const Fact& at_call, Widening& widening) {
    const auto leave = [&](Id callee, const Fact& at_end) -> Fact {
      engine_.Spend(CostOfFact(at_call) + CostOfFact(at_end));
      if constexpr (requires { analysis_.Leave(call, callee, at_call, at_end); }) {
        return analysis_.Leave(call, callee, at_call, at_end);
      } else {
        return at_end;
      }
    };
    const ProgramFlow::Callees callees = program_.CalleesOf(call);
    Fact past = callees.may_be_unknown ? leave(0, analysis_.Top()) : Fact();
    for (const Id callee : callees.functions) {
      const FunctionView& function = *program_.Find(callee);
      if constexpr (requires { analysis_.Enter(call, callee, at_call); }) {
        Raise(StartOf(function), analysis_.Enter(call, callee, at_call), widening);
      } else {
        Raise(StartOf(function), at_call, widening);
      }
      past = past.Join(leave(callee, engine_[EndOf(function)]));
    }
    return past;
  }

  const ProgramFlow& program_;
  const Analysis& analysis_;
  const Stretches& stretches_;
  DataflowEngine<LatticeOf<Fact>, Constraint> engine_;
};

}  // namespace internal

// Solves an analysis, and keeps it. The facts hold, and may be asked for, until the code changes.
template <FlowDirection kDirection, typename Analysis>
class DenseFacts {
 public:
  using Fact = typename Analysis::Fact;

  // `steps` replaces the usual bound on the work.
  DenseFacts(const ProgramFlow& program, Analysis analysis, std::optional<int64_t> steps = {})
      : module_(program.module()),
        analysis_(std::move(analysis)),
        stretches_(program, kDirection),
        facts_(internal::DenseSolver<kDirection, Analysis>(
                   program, analysis_, stretches_, steps.value_or(DefaultDataflowSteps(module_)))
                   .Solve()) {}

  // Before and after `module.code[position]`, in the order that the code runs. Each goes through a
  // part of its block. Outside the blocks it is the most general fact.
  Fact Before(uint32_t position) const {
    return At(position, kDirection != FlowDirection::kForward);
  }
  Fact After(uint32_t position) const {
    return At(position, kDirection == FlowDirection::kForward);
  }
  // False if the work passed its bound. Each point then has the most general fact.
  bool is_solved() const { return facts_.has_value(); }
  const Analysis& analysis() const { return analysis_; }

 private:
  Fact At(uint32_t position, bool is_past) const {
    const Node node = stretches_.Holding(position);
    if (!facts_ || node == kNoNode) return analysis_.Top();
    if (is_past && IsAnyCall(module_.code[position].op)) return (*facts_)[node + 1];
    Fact fact = (*facts_)[node];
    for (uint32_t at = stretches_[node].first; at != position;
         at = internal::NextPosition(at, kDirection))
      analysis_.Transfer(module_.code[at], fact);
    if (is_past) analysis_.Transfer(module_.code[position], fact);
    return fact;
  }

  const Module& module_;
  Analysis analysis_;
  internal::Stretches stretches_;
  std::optional<std::vector<Fact>> facts_;
};

template <FlowDirection kDirection, typename Analysis>
DenseFacts<kDirection, Analysis> SolveDense(const Module& module, Analysis analysis,
                                            std::optional<int64_t> steps = {}) {
  return {ProgramFlow(module), std::move(analysis), steps};
}

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_DATAFLOW_DENSE_H_
