// The nodes of the provenance analysis, and the constraints between them. Internal.
//
// A constraint runs when it is made, so one walk over the code takes most facts where they belong.
// After that, a node that has changed runs the constraints that read it. If very many have, one
// sweep over all constraints does that for them.
//
// Flags, traits and the roots of a node only grow, and are finite. A node makes at most one crowd,
// and joins only newer ones. A constraint widens the offsets that it has changed a few times. So
// solving ends.
//
// Under unification a node has one target, which stands for a class of roots. A second target joins
// the two classes, as in Steensgaard's analysis, so a node changes only a few times.

#ifndef QPTR_ANALYZE_ORIGIN_GRAPH_H_
#define QPTR_ANALYZE_ORIGIN_GRAPH_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analyze/crowds.h"
#include "analyze/origin_rules.h"
#include "analyze/origins.h"
#include "analyze/target_sets.h"
#include "qptr/disjoint_sets.h"
#include "qptr/options.h"

namespace qptr::ir {

// Joins `more` into `known`, and says whether that changed it. `changes` counts toward widening.
bool JoinOrWiden(Offsets& known, const Offsets& more, uint8_t changes);

class OriginGraph {
 public:
  using Node = uint32_t;  // Node 0 has no facts, and takes none.

  // Solving gives up after about `steps` steps. If it `shares_crowds`, a node with too many targets
  // adds them to a crowd that it has among them. That gives the crowd's other values more targets
  // than they need, but a cycle of such nodes then has a few crowds instead of one for each node.
  OriginGraph(ProvenanceModel model, size_t instructions, int64_t steps, bool shares_crowds);

  // After so many more steps it begins to share crowds, or gives up if it has already made one.
  void StayExactFor(int64_t steps) { inexact_steps_ = std::max<int64_t>(steps_left_ - steps, 0); }
  bool shares_crowds() const { return shares_crowds_; }

  bool unifies() const { return unifies_; }
  // Whether nodes get facts from values that never reach them.
  bool is_coarse() const { return is_coarse_; }
  // One root of the class, the same for all its members.
  Id ClassOf(Id root) const { return classes_.Find(root); }

  Node AddNodes(uint32_t count);
  size_t size() const { return nodes_.size(); }
  // Crowds stand among the targets.
  NodeFacts operator[](Node node) const { return nodes_[node].facts; }
  TargetSets& sets() { return sets_; }
  // The node whose targets are the members of `crowd`.
  Node MembersOf(Id crowd) const { return members_[crowd - kFirstCrowd]; }
  Node MakerOf(Id crowd) const { return makers_[crowd - kFirstCrowd]; }
  // The new node keeps all its targets itself, however many, and joins no classes.
  void ForbidCrowd(Node node);
  // For a new node that is no value of the program, and whose targets have not met in it.
  void ForbidUnifying(Node node);
  Phase phase() const { return phase_; }

  void Seed(Node node, NodeFacts facts);
  // Says that the node gets no more facts. What is made from it then needs no constraint.
  void Close(Node node) { nodes_[node].is_closed = node == 0 || !unifies_; }
  bool IsClosed(Node node) const { return nodes_[node].is_closed; }
  void Derive(Node to, const OriginRule& rule, Node a, Node b = 0);
  // For a rule that has nothing but its kind.
  void Derive(Node to, OriginRule::Kind kind, Node a);
  // For a node that gets facts in no other way, and for a new one.
  void Define(Node to, const OriginRule& rule, Node a, Node b = 0);
  Node Derived(const OriginRule& rule, Node a, Node b = 0);
  void Copy(Node to, Node from) { Derive(to, OriginRule::kCopy, from); }
  // `Solve` passes `token` to its visitor when `node` changes. If that may be a small number, it
  // also does when the last phase begins.
  void Watch(uint32_t token, Node node);
  // It does so once.
  void Schedule(uint32_t token);
  // It does so once, when it has nothing else to do, and is then idle during the visit.
  void Postpone(uint32_t token) { postponed_.push_back(token); }
  bool is_idle() const { return is_idle_; }

  // Runs the readers of what has changed, until nothing does. Watchers wait for `Solve`.
  void Propagate();

  // Counts work that is done outside, and says whether there may be more.
  bool Spend(int64_t steps) { return (steps_left_ -= steps) > inexact_steps_ || EndExactSteps(); }
  // False if it gave up. Calls `unify(kept, other)` for two classes that have become the first.
  bool Solve(absl::FunctionRef<void(uint32_t)> visit, absl::FunctionRef<void(Id, Id)> unify);

  // Once solved. A node whose targets have a crowd adds one to `crowds`, and is given as that.
  Crowds TakeCrowds();
  NodeFacts FinalFactsOf(Node node) {
    if (nodes_[node].own_list != 0) CatchUp(node);
    return nodes_[node].facts;
  }
  Origins OriginsOf(Node node, Crowds& crowds) const;

 private:
  // The readers of a node are a list, whose links are twice a constraint's number plus its side.
  using Reader = uint32_t;

  struct State {
    NodeFacts facts;
    Reader last_reader = 0;
    uint32_t own_list : 29 = 0;      // From 1.
    uint32_t is_read_early : 1 = 0;  // Not all its readers come after all that give it facts.
    uint32_t is_pending : 1 = 0;
    uint32_t is_closed : 1 = 0;
  };

  struct Constraint {
    Node to;  // Zero for a watcher.
    std::array<Node, 2> operands;
    uint32_t rule;            // Or the token.
    uint8_t spreads = 0;      // The runs in which it has added offsets to a target.
    bool is_waiting = false;  // For a later phase.
    bool is_pending = false;  // Of a watcher.
  };

  // The targets of a node that may get many, and would need a new set for each. The node's set
  // catches up before its readers run.
  struct OwnList {
    Targets targets;
    Id crowd = 0;  // The targets below it are its members, and not the node's to keep.
    bool is_ahead = false;
  };

  uint32_t Add(Node to, Node a, Node b, uint32_t rule);
  Reader Read(Node node, Reader reader);
  void Run(uint32_t number);
  void WaitForPhases(uint32_t number, Phase earlier);
  void Merge(Node node, NodeFacts more, uint8_t& spreads);
  bool MergeTargets(Node node, TargetSet more, uint8_t& spreads);
  TargetSet Unified(TargetSet known, TargetSet more);
  void Wake(Node node) {
    State& state = nodes_[node];
    if (state.is_pending || state.last_reader == 0) return;
    state.is_pending = true;
    pending_.push_back(node);
  }
  void TakePending(Node node);
  void RunOrWake(uint32_t number);
  void Sweep(size_t first);
  void WakeWatcher(uint32_t number);
  void Settle(absl::FunctionRef<void(uint32_t)> visit, absl::FunctionRef<void(Id, Id)> unify);
  bool EndExactSteps();

  // In origin_lists.cc.
  OwnList& ListOf(Node node) { return lists_[nodes_[node].own_list - 1]; }
  void GiveList(Node node, OwnList list);
  bool MergeIntoList(Node node, TargetSpan more, uint8_t& spreads);
  void LimitList(Node node);
  void CatchUp(Node node);

  int64_t steps_left_;
  int64_t inexact_steps_ = 0;  // What is left when the exact ones are spent.
  TargetSets sets_;
  std::vector<State> nodes_;
  std::vector<Constraint> constraints_;  // From 1.
  // By constraint. They lie apart from those, so that walking a list seldom waits for memory.
  std::vector<std::array<Reader, 2>> previous_readers_;
  std::vector<OriginRule> rules_;
  std::array<uint32_t, OriginRule::kKinds> latest_rules_ = {};  // By kind. Most are like that one.
  std::vector<Node> pending_;
  std::vector<uint32_t> pending_watchers_;
  std::vector<uint32_t> postponed_;  // Tokens.
  std::array<std::vector<uint32_t>, kPhases> waiting_;
  std::vector<OwnList> lists_;
  std::vector<Node> members_;  // By crowd.
  std::vector<Node> makers_;
  DisjointSets classes_;
  std::vector<std::pair<Id, Id>> untold_joins_;
  const bool unifies_;
  const bool is_coarse_;
  bool shares_crowds_;
  bool is_idle_ = false;
  Phase phase_ = Phase::kTargets;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_GRAPH_H_
