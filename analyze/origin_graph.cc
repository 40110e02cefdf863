#include "analyze/origin_graph.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {
namespace {

// Outside a cycle a constraint runs about once, so only loops lose their bounds.
constexpr uint8_t kChangesBeforeWidening = 12;
// What is kept costs more than what is only looked at.
constexpr int64_t kStepsPerItem = 8;
// No root is below this crowd, so all stay in the list of a node that has it.
constexpr Id kNoCrowd = 1;

bool Include(Targets& known, const PointerTarget& target, uint8_t changes, bool& has_moved) {
  const auto found = std::ranges::lower_bound(known, target.root, {}, &PointerTarget::root);
  if (found == known.end() || found->root != target.root) {
    known.insert(found, target);
    return true;
  }
  const bool changed = JoinOrWiden(found->offsets, target.offsets, changes);
  has_moved |= changed;
  return changed;
}

}  // namespace

bool JoinOrWiden(Offsets& known, const Offsets& more, uint8_t changes) {
  const Offsets joined = known.Join(more);
  if (joined == known) return false;
  known = changes < kChangesBeforeWidening ? joined : joined.Widen(known);
  return true;
}

OriginGraph::OriginGraph(int64_t steps, bool shares_crowds)
    : steps_left_(steps), shares_crowds_(shares_crowds) {
  AddNodes(kPhase + 1);
  // The rules that have nothing but a kind are shared, and are found by it.
  for (uint8_t kind = 0; kind < OriginRule::kCombine; ++kind)
    rules_.push_back({static_cast<OriginRule::Kind>(kind)});
}

OriginGraph::Node OriginGraph::AddNodes(uint32_t count) {
  Spend(kStepsPerItem * count);
  origins_.resize(origins_.size() + count);
  return solver_.AddNodes(count);
}

void OriginGraph::ForbidCrowd(Node node) { origins_[node].crowd = kNoCrowd; }

void OriginGraph::Seed(Node node, const Origins& origins) {
  uint8_t changes = 0;
  if (node != 0) Merge(node, origins, changes);
}

void OriginGraph::Derive(Node to, const OriginRule& rule, Node a, Node b) {
  if (to == 0 || (rule.kind == OriginRule::kCopy && (a == 0 || a == to))) return;
  uint32_t number = rule.kind;
  if (rule.kind >= OriginRule::kCombine) {
    number = static_cast<uint32_t>(rules_.size());
    rules_.push_back(rule);
  }
  Spend(kStepsPerItem);
  const uint32_t added = solver_.Add({to, a, b, number});
  for (const Node read : {a, b, rule.DependsOnPhase() ? kPhase : 0}) {
    if (read != 0) solver_.Reads(added, read);
  }
}

void OriginGraph::Watch(uint32_t token, Node node) {
  Spend(kStepsPerItem);
  const uint32_t added = solver_.Add({0, node, 0, token});
  solver_.Reads(added, node);
  solver_.Reads(added, kPhase);
}

void OriginGraph::Merge(Node node, const Origins& more, uint8_t& changes) {
  Origins& known = origins_[node];
  bool changed = (more.flags & ~known.flags) != 0 || (more.traits & ~known.traits) != 0 ||
                 more.outside_bits > known.outside_bits;
  bool has_moved = false;
  known.flags |= more.flags;
  known.traits |= more.traits;
  known.outside_bits = std::max(known.outside_bits, more.outside_bits);
  for (const PointerTarget& target : more.targets) {
    if (target.root >= known.crowd) {
      changed |= Include(known.targets, target, changes, has_moved);
    } else if (Include(origins_[MembersOf(known.crowd)].targets, target, changes, has_moved)) {
      solver_.Changed(MembersOf(known.crowd));
    }
  }
  Spend(1 + static_cast<int64_t>(more.targets.size()));
  if (has_moved && changes < kChangesBeforeWidening) ++changes;
  if (!changed) return;
  solver_.Changed(node);
  if (known.targets.size() <= kMostTargets || known.crowd == kNoCrowd) return;
  if (shares_crowds_ && IsCrowd(known.targets.back().root)) return JoinNewestCrowd(node);
  if (known.crowd != 0) return;

  known.crowd = kFirstCrowd + static_cast<Id>(members_.size());
  Targets members = std::exchange(known.targets, {{known.crowd, {}}});
  makers_.push_back(node);
  members_.push_back(AddNodes(1));
  origins_.back().targets = std::move(members);
}

// A crowd names only older ones, so the newest can take all the other targets.
void OriginGraph::JoinNewestCrowd(Node node) {
  Origins& known = origins_[node];
  const PointerTarget newest = known.targets.back();
  known.crowd = newest.root;
  known.targets.pop_back();
  const Targets others = std::exchange(known.targets, {{newest.root, newest.offsets.Join({})}});
  uint8_t changes = 0;
  Merge(node, {.targets = others}, changes);
}

void OriginGraph::Transfer(const Constraint& constraint) {
  const Origins& a = origins_[constraint.a];
  if (constraint.rule == OriginRule::kCopy ||
      (constraint.rule == OriginRule::kMend && !a.Has(Origins::kTorn))) {
    return Merge(constraint.to, a, constraint.changes);
  }
  Merge(constraint.to, Apply(rules_[constraint.rule], a, origins_[constraint.b], phase_),
        constraint.changes);
}

bool OriginGraph::Solve(absl::FunctionRef<void(uint32_t)> visit) {
  const auto run = [&](const Constraint& constraint) {
    if (Spend(1)) constraint.to != 0 ? Transfer(constraint) : visit(constraint.rule);
  };
  for (const Phase phase :
       {Phase::kTargets, Phase::kDifferences, Phase::kNulls, Phase::kRecalls, Phase::kNumbers}) {
    phase_ = phase;
    solver_.Changed(kPhase);
    solver_.Solve(run);
  }
  return Spend(0);
}

std::vector<Origins> OriginGraph::Finish(Crowds& crowds) {
  for (const Node members : members_) crowds.Add(std::exchange(origins_[members].targets, {}));
  for (Origins& origins : origins_) {
    if (origins.targets.empty() || !IsCrowd(origins.targets.back().root)) continue;
    Targets targets = std::exchange(origins.targets, {});
    const bool is_one = targets.size() == 1 && targets[0].offsets == Offsets();
    origins.crowd = is_one ? targets[0].root : crowds.Add(std::move(targets));
    origins.flags |= Origins::kCrowd;
  }
  return std::move(origins_);
}

}  // namespace qptr::ir
