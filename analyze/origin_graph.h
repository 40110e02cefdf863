// The nodes of the provenance analysis, and the constraints between them. Internal.
//
// Flags, traits and the roots of a node only grow, and are finite. A node makes at most one crowd,
// and joins only newer ones. A constraint widens the offsets that it has changed a few times. So
// solving ends.
//
// Under unification a node has one target, which stands for a class of roots. A second target joins
// the two classes, as in Steensgaard's analysis, so a node changes only a few times.

#ifndef QPTR_ANALYZE_ORIGIN_GRAPH_H_
#define QPTR_ANALYZE_ORIGIN_GRAPH_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analyze/crowds.h"
#include "analyze/dataflow_engine.h"
#include "analyze/origin_rules.h"
#include "analyze/origins.h"
#include "qptr/disjoint_sets.h"
#include "qptr/options.h"

namespace qptr::ir {

// Joins `more` into `known`, and says whether that changed it. `changes` counts toward widening.
bool JoinOrWiden(Offsets& known, const Offsets& more, uint8_t changes);

// The targets below a node's crowd are not the node's to keep, and are left out.
struct OriginLattice {
  using Fact = Origins;
  static bool Include(Origins& known, const Origins& more, Widening& widening);
  static bool Include(Origins& known, const PointerTarget& target, Widening& widening);
};

class OriginGraph {
 public:
  using Node = uint32_t;  // Node 0 has no facts, and takes none.

  // Solving gives up after about `steps` steps. If it `shares_crowds`, a node with too many targets
  // adds them to a crowd that it has among them. That gives the crowd's other values more targets
  // than they need, but a cycle of such nodes then has a few crowds instead of one for each node.
  OriginGraph(ProvenanceModel model, int64_t steps, bool shares_crowds);

  // After so many more steps it begins to share crowds, or gives up if it has already made one.
  void StayExactFor(int64_t steps) { inexact_steps_ = engine_.steps_left() - steps; }
  bool shares_crowds() const { return shares_crowds_; }

  bool unifies() const { return unifies_; }
  // Whether nodes get facts from values that never reach them.
  bool is_coarse() const { return is_coarse_; }
  // One root of the class, the same for all its members.
  Id ClassOf(Id root) const { return classes_.Find(root); }

  Node AddNodes(uint32_t count) { return engine_.AddNodes(count); }
  // While solving, crowds stand among the targets. Adding nodes ends the reference.
  const Origins& operator[](Node node) const { return engine_[node]; }
  // The node whose targets are the members of `crowd`.
  Node MembersOf(Id crowd) const { return members_[crowd - kFirstCrowd]; }
  Node MakerOf(Id crowd) const { return makers_[crowd - kFirstCrowd]; }
  // The node keeps all its targets itself, however many, and joins no classes.
  void ForbidCrowd(Node node);
  // For a node that is no value of the program, and whose targets have not met in it.
  void ForbidUnifying(Node node);
  Phase phase() const { return phase_; }

  void Seed(Node node, const Origins& origins);
  void Derive(Node to, const OriginRule& rule, Node a, Node b = 0);
  // The same, for a new node.
  Node Derived(const OriginRule& rule, Node a, Node b = 0);
  void Copy(Node to, Node from) { Derive(to, {}, from); }
  // `Solve` passes `token` to its visitor once, and again when `node` changes. If that may be a
  // small number, it also does when the last phase begins.
  void Watch(uint32_t token, Node node);

  // Counts work that is done outside, and says whether there may be more.
  bool Spend(int64_t steps) { return engine_.Spend(steps); }
  // False if it gave up. Calls `unify(kept, other)` for two classes that have become the first.
  bool Solve(absl::FunctionRef<void(uint32_t)> visit, absl::FunctionRef<void(Id, Id)> unify);
  // Ends the graph. No list of targets in the result has a crowd.
  std::vector<Origins> Finish(Crowds& crowds);

 private:
  struct Constraint {
    Node to;  // Zero for a watcher.
    Node a;
    Node b;
    uint32_t rule;  // Or the token.
  };

  void Transfer(const Constraint& constraint, Widening& widening);
  void Merge(Node node, const Origins& more, Widening& widening);
  void Unify(Node node, const Origins& more, Widening& widening);
  void MakeCrowd(Node node);
  void JoinNewestCrowd(Node node);
  void WakeSmallNumbers();
  void EndExactSteps();

  DataflowEngine<OriginLattice, Constraint> engine_;
  std::vector<OriginRule> rules_;
  std::vector<Node> members_;  // By crowd.
  std::vector<Node> makers_;
  std::vector<Node> watched_;
  DisjointSets classes_;
  std::vector<std::pair<Id, Id>> untold_joins_;
  const bool unifies_;
  const bool is_coarse_;
  bool shares_crowds_;
  int64_t inexact_steps_ = 0;  // What is left when the exact ones are spent.
  Phase phase_ = Phase::kTargets;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_GRAPH_H_
