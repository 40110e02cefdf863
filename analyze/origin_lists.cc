// The part of OriginGraph that keeps long lists of targets, and makes crowds of them.

#include <algorithm>
#include <utility>

#include "analyze/dataflow_engine.h"
#include "analyze/origin_graph.h"

namespace qptr::ir {
namespace {

// No root is below this crowd, so all stay in the list of a node that has it.
constexpr Id kNoCrowd = 1;

}  // namespace

void OriginGraph::GiveList(Node node, OwnList list) {
  lists_.push_back(std::move(list));
  nodes_[node].own_list = static_cast<uint32_t>(lists_.size());
}

void OriginGraph::ForbidCrowd(Node node) { GiveList(node, {.crowd = kNoCrowd}); }

void OriginGraph::ForbidUnifying(Node node) {
  if (unifies_) ForbidCrowd(node);
}

void OriginGraph::CatchUp(Node node) {
  OwnList& list = ListOf(node);
  if (std::exchange(list.is_ahead, false)) nodes_[node].facts.targets = sets_.Of(list.targets);
}

// A crowd's members are a node whose list is not limited, so this recurses once.
bool OriginGraph::MergeIntoList(Node node, TargetSpan more, uint8_t& spreads) {
  Spend(std::ssize(more));
  if (const Id crowd = ListOf(node).crowd; IsCrowd(crowd)) {
    const size_t below =
        std::ranges::lower_bound(more, crowd, {}, &PointerTarget::root) - more.begin();
    if (MergeIntoList(MembersOf(crowd), more.first(below), spreads)) Wake(MembersOf(crowd));
    more = more.subspan(below);
  }
  Targets& known = ListOf(node).targets;
  const size_t size = known.size();
  bool has_spread = false;
  for (const PointerTarget& target : more) {
    const auto found = std::ranges::lower_bound(known, target.root, {}, &PointerTarget::root);
    if (found != known.end() && found->root == target.root) {
      has_spread |= JoinOrWiden(found->offsets, target.offsets, spreads);
    } else {
      known.insert(found, target);
    }
  }
  if (has_spread && !Widening(spreads).IsDue()) ++spreads;
  if (!has_spread && known.size() == size) return false;
  ListOf(node).is_ahead = true;
  // Rules ask whether a node has any target, so that much is never late.
  if (known.size() <= kMostTargets || !nodes_[node].facts.IsLogical()) CatchUp(node);
  if (known.size() > kMostTargets && ListOf(node).crowd != kNoCrowd) LimitList(node);
  return true;
}

// Hands too many targets to a crowd. That names only older ones, so the newest can take all others.
void OriginGraph::LimitList(Node node) {
  OwnList& list = ListOf(node);
  const PointerTarget newest = list.targets.back();
  const bool joins = shares_crowds_ && IsCrowd(newest.root);
  if (!joins && list.crowd != 0) return;
  list.crowd = joins ? newest.root : kFirstCrowd + static_cast<Id>(members_.size());
  const Offsets offsets = joins ? newest.offsets.Join({}) : Offsets();
  Targets others = std::exchange(list.targets, {{list.crowd, offsets}});
  list.is_ahead = true;
  CatchUp(node);
  if (joins) {
    others.pop_back();
    uint8_t spreads = 0;
    MergeIntoList(node, others, spreads);
  } else {
    makers_.push_back(node);
    members_.push_back(AddNodes(1));
    GiveList(members_.back(), {std::move(others), kNoCrowd, /*is_ahead=*/true});
  }
}

Crowds OriginGraph::TakeCrowds() {
  Crowds crowds;
  for (const Node members : members_) crowds.Add(std::move(ListOf(members).targets));
  return crowds;
}

Origins OriginGraph::OriginsOf(Node node, Crowds& crowds) const {
  const State& state = nodes_[node];
  const TargetSpan targets =
      state.own_list != 0 ? lists_[state.own_list - 1].targets : sets_[state.facts.targets];
  Origins origins{.flags = state.facts.flags,
                  .traits = state.facts.traits,
                  .outside_bits = state.facts.outside_bits};
  if (targets.empty() || !IsCrowd(targets.back().root)) {
    origins.targets.assign(targets.begin(), targets.end());
  } else {
    const bool is_one = targets.size() == 1 && targets[0].offsets == Offsets();
    origins.crowd = is_one ? targets[0].root : crowds.Add({targets.begin(), targets.end()});
    origins.flags |= Origins::kCrowd;
  }
  return origins;
}

}  // namespace qptr::ir
