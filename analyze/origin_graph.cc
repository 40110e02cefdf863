#include "analyze/origin_graph.h"

#include <algorithm>
#include <utility>

#include "analyze/dataflow_engine.h"
#include "qptr/huge_pages.h"

namespace qptr::ir {
namespace {

// What is kept costs more than what is only looked at.
constexpr int64_t kStepsPerItem = 8, kStepsPerRun = 3;

constexpr size_t kLead = 48;  // How far ahead a loop fetches what it will need.
constexpr size_t kLeastSweptNodes = 256, kConstraintsPerSweptNode = 64;

}  // namespace

bool JoinOrWiden(Offsets& known, const Offsets& more, uint8_t changes) {
  return Widening(changes).Include(known, more);
}

OriginGraph::OriginGraph(ProvenanceModel model, size_t instructions, int64_t steps,
                         bool shares_crowds)
    : steps_left_(steps),
      sets_(instructions / 8, steps_left_),
      unifies_(model.flow == ProvenanceModel::Flow::kUnification),
      is_coarse_(unifies_ || !model.has_fields),
      shares_crowds_(shares_crowds) {
  ReserveHuge(nodes_, instructions + instructions / 2);
  Close(AddNodes(1));
  ReserveHuge(constraints_, 2 * instructions);
  constraints_.emplace_back();
  ReserveHuge(previous_readers_, 2 * instructions);
  previous_readers_.emplace_back();
  rules_.reserve(OriginRule::kCombine + instructions / 4);
  waiting_.back().reserve(instructions / 2);
  pending_.reserve(instructions / 4);
  // The rules that have nothing but a kind are shared, and are found by it.
  for (uint8_t kind = 0; kind < OriginRule::kCombine; ++kind)
    rules_.push_back({static_cast<OriginRule::Kind>(kind)});
}

OriginGraph::Node OriginGraph::AddNodes(uint32_t count) {
  Spend(kStepsPerItem * count);
  const auto first = static_cast<Node>(nodes_.size());
  for (uint32_t made = 0; made < count; ++made) nodes_.emplace_back();
  return first;
}

// The node goes on naming its class by the first root that it got.
TargetSet OriginGraph::Unified(TargetSet known, TargetSet more) {
  PointerTarget all = {sets_[known != 0 ? known : more][0].root, sets_[more][0].offsets};
  for (const auto& [root, offsets] : sets_[more]) {
    all.offsets = all.offsets.Join(offsets);
    const Id kept = ClassOf(all.root), other = ClassOf(root);
    if (kept == other) continue;
    classes_.Join(kept, other);
    untold_joins_.emplace_back(kept, other);
  }
  Spend(std::ssize(sets_[more]));
  return sets_.Of(all);
}

bool OriginGraph::MergeTargets(Node node, TargetSet more, uint8_t& spreads) {
  if (nodes_[node].own_list != 0) return MergeIntoList(node, sets_[more], spreads);
  const TargetSet known = nodes_[node].facts.targets;
  auto [all, has_spread] = sets_.Join(known, unifies_ ? Unified(known, more) : more);
  if (all == known) return false;
  if (has_spread && Widening(spreads).IsDue()) {
    all = sets_.Widened(all, known);
  } else {
    spreads += has_spread ? 1 : 0;
  }
  nodes_[node].facts.targets = all;
  if (const TargetSpan targets = sets_[all]; targets.size() > kMostTargets) {
    Spend(std::ssize(targets));
    GiveList(node, {{targets.begin(), targets.end()}});
    LimitList(node);
  }
  return true;
}

inline void OriginGraph::Merge(Node node, NodeFacts more, uint8_t& spreads) {
  const NodeFacts known = nodes_[node].facts;
  const NodeFacts all = known.With(more);
  nodes_[node].facts = all;
  bool has_changed = all != known;
  if (more.IsLogical() && more.targets != known.targets)
    has_changed |= MergeTargets(node, more.targets, spreads);
  if (has_changed) Wake(node);
}

void OriginGraph::Seed(Node node, NodeFacts facts) {
  uint8_t spreads = 0;
  if (node != 0) Merge(node, facts, spreads);
}

void OriginGraph::WaitForPhases(uint32_t number, Phase earlier) {
  constraints_[number].is_waiting = true;
  if (earlier != Phase::kTargets) waiting_[static_cast<size_t>(earlier)].push_back(number);
  waiting_.back().push_back(number);
}

inline void OriginGraph::Run(uint32_t number) {
  Constraint& constraint = constraints_[number];
  NodeFacts facts = nodes_[constraint.operands[0]].facts;
  if (!Spend(kStepsPerRun)) return;
  if (constraint.rule >= OriginRule::kCombine || !PassesOn(constraint.rule, facts)) {
    const OriginRule& rule = rules_[constraint.rule];
    if (!constraint.is_waiting && rule.DependsOnPhase(facts))
      WaitForPhases(number, EarlierPhaseOf(rule));
    const NodeFacts b = nodes_[constraint.operands[1]].facts;
    facts = is_coarse_ ? ApplyToMixed(sets_, rule, facts, b, phase_)
                       : Apply(sets_, rule, facts, b, phase_);
  }
  Merge(constraint.to, facts, constraint.spreads);
}

// Gives the reader before this one.
inline OriginGraph::Reader OriginGraph::Read(Node node, Reader reader) {
  State& state = nodes_[node];
  if (state.own_list != 0 && !state.is_pending) CatchUp(node);
  return std::exchange(state.last_reader, reader);
}

inline uint32_t OriginGraph::Add(Node to, Node a, Node b, uint32_t rule) {
  steps_left_ -= kStepsPerItem;
  const auto number = static_cast<uint32_t>(constraints_.size());
  Constraint& constraint = constraints_.emplace_back();
  constraint.to = to;
  constraint.rule = rule;
  constraint.operands = {a, b};
  previous_readers_.push_back({Read(a, 2 * number), IsClosed(b) ? 0 : Read(b, 2 * number + 1)});
  if (nodes_[to].last_reader != 0) nodes_[to].is_read_early = true;
  return number;
}

void OriginGraph::Derive(Node to, OriginRule::Kind kind, Node a) {
  if (to == 0 || (kind == OriginRule::kCopy && a == to)) return;
  if (!IsClosed(a)) return Run(Add(to, a, 0, kind));
  const NodeFacts facts = nodes_[a].facts;
  Seed(to, PassesOn(kind, facts) ? facts : Apply(sets_, rules_[kind], facts, {}, phase_));
}

void OriginGraph::Derive(Node to, const OriginRule& rule, Node a, Node b) {
  if (rule.kind < OriginRule::kCombine) return Derive(to, rule.kind, a);
  if (to == 0) return;
  OriginRule own = rule;
  if (unifies_) own.options |= OriginRule::kClasses;
  uint32_t& latest = latest_rules_[rule.kind];
  if (rules_[latest] != own) {
    latest = static_cast<uint32_t>(rules_.size());
    rules_.push_back(own);
  }
  Run(Add(to, a, b, latest));
}

void OriginGraph::Define(Node to, const OriginRule& rule, Node a, Node b) {
  const NodeFacts facts = nodes_[a].facts;
  if (!IsClosed(a) || !IsClosed(b) || rule.DependsOnPhase(facts)) return Derive(to, rule, a, b);
  Seed(to, Apply(sets_, rule, facts, nodes_[b].facts, phase_));
  Close(to);
}

OriginGraph::Node OriginGraph::Derived(const OriginRule& rule, Node a, Node b) {
  const Node node = AddNodes(1);
  Define(node, rule, a, b);
  return node;
}

void OriginGraph::Watch(uint32_t token, Node node) {
  const uint32_t number = Add(0, node, 0, token);
  if (nodes_[node].facts.Has(Origins::kSmall)) WaitForPhases(number, Phase::kTargets);
}

void OriginGraph::Schedule(uint32_t token) { WakeWatcher(Add(0, 0, 0, token)); }

void OriginGraph::WakeWatcher(uint32_t number) {
  Constraint& watcher = constraints_[number];
  --steps_left_;
  if (!std::exchange(watcher.is_pending, true)) pending_watchers_.push_back(number);
  if (!watcher.is_waiting && nodes_[watcher.operands[0]].facts.Has(Origins::kSmall))
    WaitForPhases(number, Phase::kTargets);
}

inline void OriginGraph::RunOrWake(uint32_t number) {
  constraints_[number].to != 0 ? Run(number) : WakeWatcher(number);
}

inline void OriginGraph::TakePending(Node node) {
  nodes_[node].is_pending = false;
  if (nodes_[node].own_list != 0) CatchUp(node);
}

// Runs the readers of the pending nodes from `first` on, in the order in which they were made. They
// lie in that order too, where their lists lead all over memory, and a change then goes far at
// once. What is pending afterwards has changed behind the back of some reader.
void OriginGraph::Sweep(size_t first) {
  std::vector<uint8_t> has_changed(nodes_.size());
  for (const Node node : std::span(pending_).subspan(first)) {
    TakePending(node);
    has_changed[node] = 1;
  }
  pending_.clear();
  for (uint32_t number = 1; number < constraints_.size(); ++number) {
    if (number + kLead < constraints_.size()) {
      const Constraint& ahead = constraints_[number + kLead];
      __builtin_prefetch(&nodes_[ahead.to]);
      __builtin_prefetch(&nodes_[ahead.operands[0]]);
    }
    const Constraint& constraint = constraints_[number];
    if ((has_changed[constraint.operands[0]] | has_changed[constraint.operands[1]]) == 0) continue;
    RunOrWake(number);
    if (pending_.empty() || pending_.back() != constraint.to) continue;
    has_changed[constraint.to] = 1;
    if (nodes_[constraint.to].is_read_early) continue;
    TakePending(constraint.to);
    pending_.pop_back();
  }
}

void OriginGraph::Propagate() {
  // A sweep looks at every constraint, so it takes this many changed nodes to be worth it.
  const size_t many = std::max(kLeastSweptNodes, constraints_.size() / kConstraintsPerSweptNode);
  for (size_t next = 0; next < pending_.size() && Spend(0);) {
    if (pending_.size() - next > many) {
      Sweep(next);
      next = 0;
      continue;
    }
    const Node node = pending_[next++];
    TakePending(node);
    for (Reader reader = nodes_[node].last_reader; reader != 0;) {
      const uint32_t number = reader / 2;
      reader = previous_readers_[number][reader % 2];
      RunOrWake(number);
    }
  }
  pending_.clear();
}

// Without a crowd, sharing from the start would have led to these same facts.
bool OriginGraph::EndExactSteps() {
  if (std::exchange(inexact_steps_, 0) == 0) return false;
  shares_crowds_ = members_.empty();
  if (!shares_crowds_) steps_left_ = 0;
  return steps_left_ > 0;
}

// Watchers go last. A pointer in a loop has then grown as far as it will, and makes no cells for
// the offsets that it had on the way.
void OriginGraph::Settle(absl::FunctionRef<void(uint32_t)> visit,
                         absl::FunctionRef<void(Id, Id)> unify) {
  do {
    Propagate();
    for (const auto& [kept, other] : std::exchange(untold_joins_, {})) unify(kept, other);
    for (size_t next = 0; next < pending_watchers_.size() && Spend(1); ++next) {
      if (next + kLead < pending_watchers_.size())
        __builtin_prefetch(&constraints_[pending_watchers_[next + kLead]]);
      Constraint& watcher = constraints_[pending_watchers_[next]];
      watcher.is_pending = false;
      visit(watcher.rule);
    }
    pending_watchers_.clear();
  } while ((!pending_.empty() || !untold_joins_.empty()) && Spend(0));
}

bool OriginGraph::Solve(absl::FunctionRef<void(uint32_t)> visit,
                        absl::FunctionRef<void(Id, Id)> unify) {
  for (size_t phase = 0; phase < kPhases; ++phase) {
    phase_ = static_cast<Phase>(phase);
    for (const uint32_t number : std::exchange(waiting_[phase], {})) RunOrWake(number);
    Settle(visit, unify);
    for (size_t next = 0; next < postponed_.size() && Spend(1); ++next) {
      is_idle_ = true;
      visit(postponed_[next]);
      is_idle_ = false;
      Settle(visit, unify);
    }
    postponed_.clear();
  }
  return Spend(0);
}

}  // namespace qptr::ir
