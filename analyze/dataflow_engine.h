// What the dataflow analyses run on: a fact for each node, widening, and a bound on the work.
//
// Most analyses want the solvers of analyze/dataflow_sparse.h and dataflow_dense.h, which make the
// nodes and constraints from a module. Others make their own, and may add to them while they run.

#ifndef QPTR_ANALYZE_DATAFLOW_ENGINE_H_
#define QPTR_ANALYZE_DATAFLOW_ENGINE_H_

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

#include "analyze/solver.h"

namespace qptr::ir {

// `a.Join(b)` covers both. If facts can grow for long, `a.Widen(before)` covers `a`, and can
// differ from `before` only a few times in a row.
template <typename Fact>
concept Joinable = std::equality_comparable<Fact> && requires(const Fact& fact) {
  { fact.Join(fact) } -> std::convertible_to<Fact>;
};

enum class FlowDirection : uint8_t { kForward, kBackward };

// The steps that it takes to copy or join a fact. A large one says so with its `size()`.
template <typename Fact>
int64_t CostOfFact(const Fact& fact) {
  if constexpr (requires { fact.size(); }) return static_cast<int64_t>(fact.size());
  return 0;
}

// Counts the runs in which one constraint has made a fact grow, and widens after a few.
class Widening {
 public:
  // Outside a cycle a constraint runs about once, so only loops lose their bounds.
  static constexpr uint8_t kChangesBeforeWidening = 12;

  explicit Widening(uint8_t changes = 0) : changes_(changes) {}

  bool IsDue(uint8_t after = kChangesBeforeWidening) const { return changes_ >= after; }

  // Makes `known` cover `more`, and says whether that changed it.
  template <Joinable Fact>
  bool Include(Fact& known, const Fact& more) {
    Fact joined = known.Join(more);
    if (joined == known) return false;
    if constexpr (requires { joined.Widen(known); }) {
      if (IsDue()) joined = joined.Widen(known);
    }
    known = std::move(joined);
    return has_changed_ = true;
  }

  void EndRun() {
    if (std::exchange(has_changed_, false) && changes_ < UINT8_MAX) ++changes_;
  }

 private:
  uint8_t changes_;
  bool has_changed_ = false;
};

// The lattice of a type whose default value is its least. A lattice of large facts has an `Include`
// of its own, which works in place and hands `widening` the parts that can grow for long.
template <Joinable Value>
struct LatticeOf {
  using Fact = Value;
  static bool Include(Fact& known, const Fact& more, Widening& widening) {
    return widening.Include(known, more);
  }
};

// Facts only grow, and each run of a constraint costs a step. So solving ends on any lattice.
template <typename Lattice, typename Constraint>
class DataflowEngine {
 public:
  using Fact = typename Lattice::Fact;
  using Node = uint32_t;

  explicit DataflowEngine(int64_t steps) : steps_left_(steps) {}

  // Gives the first. Each starts with the least fact.
  Node AddNodes(uint32_t count) {
    Spend(kStepsPerItem * count);
    facts_.resize(facts_.size() + count);
    return solver_.AddNodes(count);
  }
  // Adding nodes ends the reference.
  const Fact& operator[](Node node) const { return facts_[node]; }

  // The constraint runs once, and again after each change of a node that it is made to read.
  uint32_t Add(Constraint constraint) {
    Spend(kStepsPerItem);
    return solver_.Add({std::move(constraint), Widening()});
  }
  void Reads(uint32_t constraint, Node node) { solver_.Reads(constraint, node); }

  // Makes the node's fact cover `more`, and says whether that changed it.
  template <typename More>
  bool Raise(Node node, const More& more, Widening& widening) {
    if (!Lattice::Include(facts_[node], more, widening)) return false;
    solver_.Changed(node);
    return true;
  }
  // Runs the node's readers again, for a change that is not in its fact.
  void Wake(Node node) { solver_.Changed(node); }
  // For writing the same fact in another way. It wakes nobody.
  Fact& Restate(Node node) { return facts_[node]; }

  // Counts work that a constraint does, and says whether there may be more.
  bool Spend(int64_t steps) { return (steps_left_ -= steps) > 0; }
  int64_t steps_left() const { return steps_left_; }

  // `transfer(const Constraint&, Widening&)` raises nodes, and may add nodes and constraints.
  // False if the steps ran out: the facts are then too small, and only the most general one holds.
  template <typename Transfer>
  bool Solve(Transfer transfer) {
    solver_.Solve([&](const Entry& entry) {
      if (!Spend(1)) return;
      transfer(entry.constraint, entry.widening);
      entry.widening.EndRun();
    });
    return Spend(0);
  }

  // Ends the engine, and gives the facts by node.
  std::vector<Fact> TakeFacts() { return std::move(facts_); }

 private:
  // What is kept costs more than what is only looked at.
  static constexpr int64_t kStepsPerItem = 8;

  struct Entry {
    Constraint constraint;
    mutable Widening widening;
  };

  std::vector<Fact> facts_;
  Solver<Entry> solver_;
  int64_t steps_left_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_DATAFLOW_ENGINE_H_
