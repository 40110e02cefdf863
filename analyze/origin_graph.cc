#include "analyze/origin_graph.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {
namespace {

// No root is below this crowd, so all stay in the list of a node that has it.
constexpr Id kNoCrowd = 1;

// The node that changes when a phase begins. The first has none, as all constraints run in it.
constexpr OriginGraph::Node StartOf(Phase phase) { return static_cast<OriginGraph::Node>(phase); }

}  // namespace

bool JoinOrWiden(Offsets& known, const Offsets& more, uint8_t changes) {
  return Widening(changes).Include(known, more);
}

bool OriginLattice::Include(Origins& known, const PointerTarget& target, Widening& widening) {
  const auto found = std::ranges::lower_bound(known.targets, target.root, {}, &PointerTarget::root);
  if (found != known.targets.end() && found->root == target.root)
    return widening.Include(found->offsets, target.offsets);
  known.targets.insert(found, target);
  return true;
}

bool OriginLattice::Include(Origins& known, const Origins& more, Widening& widening) {
  bool changed = (more.flags & ~known.flags) != 0 || (more.traits & ~known.traits) != 0 ||
                 more.outside_bits > known.outside_bits;
  known.flags |= more.flags;
  known.traits |= more.traits;
  known.outside_bits = std::max(known.outside_bits, more.outside_bits);
  for (const PointerTarget& target : more.targets) {
    if (target.root >= known.crowd) changed |= Include(known, target, widening);
  }
  return changed;
}

OriginGraph::OriginGraph(ProvenanceModel model, int64_t steps, bool shares_crowds)
    : engine_(steps),
      unifies_(model.flow == ProvenanceModel::Flow::kUnification),
      is_coarse_(unifies_ || !model.has_fields),
      shares_crowds_(shares_crowds) {
  AddNodes(StartOf(Phase::kNumbers) + 1);
  // The rules that have nothing but a kind are shared, and are found by it.
  for (uint8_t kind = 0; kind < OriginRule::kCombine; ++kind)
    rules_.push_back({static_cast<OriginRule::Kind>(kind)});
}

void OriginGraph::ForbidCrowd(Node node) { engine_.Restate(node).crowd = kNoCrowd; }

void OriginGraph::ForbidUnifying(Node node) {
  if (unifies_) ForbidCrowd(node);
}

void OriginGraph::Seed(Node node, const Origins& origins) {
  Widening widening;
  if (node != 0) Merge(node, origins, widening);
}

void OriginGraph::Derive(Node to, const OriginRule& rule, Node a, Node b) {
  if (to == 0 || (rule.kind == OriginRule::kCopy && (a == 0 || a == to))) return;
  uint32_t number = rule.kind;
  if (rule.kind >= OriginRule::kCombine) {
    number = static_cast<uint32_t>(rules_.size());
    rules_.push_back(rule);
    if (unifies_) rules_.back().options |= OriginRule::kClasses;
  }
  const uint32_t added = engine_.Add({to, a, b, number});
  const Node last = rule.DependsOnPhase() ? StartOf(Phase::kNumbers) : 0;
  for (const Node read : {a, b, StartOf(EarlierPhaseOf(rule)), last}) {
    if (read != 0) engine_.Reads(added, read);
  }
}

OriginGraph::Node OriginGraph::Derived(const OriginRule& rule, Node a, Node b) {
  const Node node = AddNodes(1);
  Derive(node, rule, a, b);
  return node;
}

void OriginGraph::Watch(uint32_t token, Node node) {
  const uint32_t added = engine_.Add({0, node, 0, token});
  engine_.Reads(added, node);
  watched_.push_back(node);
}

void OriginGraph::Merge(Node node, const Origins& more, Widening& widening) {
  const Origins& known = engine_[node];
  if (unifies_ && !more.targets.empty() && known.crowd != kNoCrowd)
    return Unify(node, more, widening);
  if (IsCrowd(known.crowd)) {
    for (const PointerTarget& target : more.targets) {
      if (target.root < known.crowd) engine_.Raise(MembersOf(known.crowd), target, widening);
    }
  }
  const bool changed = engine_.Raise(node, more, widening);
  Spend(1 + static_cast<int64_t>(more.targets.size()));
  if (!changed) return;
  if (known.targets.size() <= kMostTargets || known.crowd == kNoCrowd) return;
  if (shares_crowds_ && IsCrowd(known.targets.back().root)) return JoinNewestCrowd(node);
  if (known.crowd == 0) MakeCrowd(node);
}

// The node goes on naming its class by the first root that it got.
void OriginGraph::Unify(Node node, const Origins& more, Widening& widening) {
  const Targets& known = engine_[node].targets;
  PointerTarget all = {(known.empty() ? more.targets : known)[0].root, more.targets[0].offsets};
  for (const auto& [root, offsets] : more.targets) {
    all.offsets = all.offsets.Join(offsets);
    const Id kept = ClassOf(all.root), other = ClassOf(root);
    if (kept == other) continue;
    classes_.Join(kept, other);
    untold_joins_.emplace_back(kept, other);
  }
  Spend(1 + static_cast<int64_t>(more.targets.size()));
  engine_.Raise(node, all, widening);
  engine_.Raise(
      node, Origins{.flags = more.flags, .traits = more.traits, .outside_bits = more.outside_bits},
      widening);
}

void OriginGraph::MakeCrowd(Node node) {
  Origins& known = engine_.Restate(node);
  known.crowd = kFirstCrowd + static_cast<Id>(members_.size());
  Targets members = std::exchange(known.targets, {{known.crowd, {}}});
  makers_.push_back(node);
  members_.push_back(AddNodes(1));
  engine_.Restate(members_.back()).targets = std::move(members);
}

// A crowd names only older ones, so the newest can take all the other targets.
void OriginGraph::JoinNewestCrowd(Node node) {
  Origins& known = engine_.Restate(node);
  const PointerTarget newest = known.targets.back();
  known.crowd = newest.root;
  known.targets.pop_back();
  const Targets others = std::exchange(known.targets, {{newest.root, newest.offsets.Join({})}});
  Widening widening;
  Merge(node, {.targets = others}, widening);
}

void OriginGraph::Transfer(const Constraint& constraint, Widening& widening) {
  const Origins& a = engine_[constraint.a];
  if (constraint.rule == OriginRule::kCopy ||
      (constraint.rule == OriginRule::kMend && !a.Has(Origins::kTorn))) {
    return Merge(constraint.to, a, widening);
  }
  const OriginRule& rule = rules_[constraint.rule];
  const auto apply = is_coarse_ && rule.DependsOnPhase() ? ApplyToMixed : Apply;
  Merge(constraint.to, apply(rule, a, engine_[constraint.b], phase_), widening);
}

void OriginGraph::WakeSmallNumbers() {
  std::erase_if(watched_, [&](Node node) { return !engine_[node].Has(Origins::kSmall); });
  std::ranges::sort(watched_);
  const auto repeats = std::ranges::unique(watched_);
  watched_.erase(repeats.begin(), repeats.end());
  for (const Node node : watched_) engine_.Wake(node);
}

// Without a crowd, sharing from the start would have led to these same facts.
void OriginGraph::EndExactSteps() {
  shares_crowds_ = members_.empty();
  if (!shares_crowds_) Spend(inexact_steps_);
  inexact_steps_ = 0;
}

bool OriginGraph::Solve(absl::FunctionRef<void(uint32_t)> visit,
                        absl::FunctionRef<void(Id, Id)> unify) {
  const auto tell_joins = [&] {
    for (const auto& [kept, other] : std::exchange(untold_joins_, {})) unify(kept, other);
  };
  tell_joins();
  const auto run = [&](const Constraint& constraint, Widening& widening) {
    constraint.to != 0 ? Transfer(constraint, widening) : visit(constraint.rule);
    if (!untold_joins_.empty()) tell_joins();
    if (inexact_steps_ > 0 && engine_.steps_left() <= inexact_steps_) EndExactSteps();
  };
  for (const Phase phase :
       {Phase::kTargets, Phase::kDifferences, Phase::kNulls, Phase::kRecalls, Phase::kNumbers}) {
    phase_ = phase;
    if (phase != Phase::kTargets) engine_.Wake(StartOf(phase));
    if (phase == Phase::kNumbers) WakeSmallNumbers();
    engine_.Solve(run);
  }
  return Spend(0);
}

std::vector<Origins> OriginGraph::Finish(Crowds& crowds) {
  std::vector<Origins> all = engine_.TakeFacts();
  for (const Node members : members_) crowds.Add(std::exchange(all[members].targets, {}));
  for (Origins& origins : all) {
    if (origins.targets.empty() || !IsCrowd(origins.targets.back().root)) continue;
    Targets targets = std::exchange(origins.targets, {});
    const bool is_one = targets.size() == 1 && targets[0].offsets == Offsets();
    origins.crowd = is_one ? targets[0].root : crowds.Add(std::move(targets));
    origins.flags |= Origins::kCrowd;
  }
  return all;
}

}  // namespace qptr::ir
