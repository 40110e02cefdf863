#include "structure/outline.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>
#include <utility>

namespace qptr::ir::structure {
namespace {

// From this height on, the heaviest arm follows its construct whatever that costs. Arms then nest
// only as deep as the logarithm of the function's size.
constexpr uint32_t kTallArm = 16;
// From this one on, joins are lifted. A level of height is at most two of nesting.
constexpr uint32_t kMostHeight = 100;

}  // namespace

Outline::Outline(const Steps& steps, std::span<const Edge> followers)
    : steps_(steps), dominators_(steps.size()), entries_(steps.size()), lists_(2 * steps.size()) {
  FindDominators(followers);
  // Each step gets room for all of its children as arms and as joins, which it fills from the end.
  uint32_t end = 0;
  for (Entry& entry : entries_) {
    entry.arms.begin = entry.arms.end = end += entry.children;
    entry.joins.begin = entry.joins.end = end += entry.children;
  }
  std::vector<Node> sources;
  bool has_deep_joins = false;
  for (const Node step : std::views::reverse(dominators_.order())) {
    CountLeavingEdges(step);
    MeasureHeight(step);
    has_deep_joins |= entries_[step].nests_too_deep;
    if (steps[step].is_switch && !joins(step).empty() && !entries_[step].nests_too_deep) {
      if (sources.empty()) sources = FindSourceCases(followers);
      FindFallthroughs(step, sources);
    }
    if (step != 0) AddToParent(step);
  }
  if (has_deep_joins) LiftDeepJoins();
}

// Visits the steps in the topological order that is closest to their ranks. A kLoop step has
// one back edge, and counts as leading to its continue target.
void Outline::FindDominators(std::span<const Edge> followers) {
  for (Node from = 0; from < steps_.size(); ++from) {
    for (const Node to : steps_[from].next) ++entries_[to].ways_in;
    if (steps_[from].kind != Step::kLoop) continue;
    --entries_[from].ways_in;
    ++entries_[steps_[from].value].ways_in;
  }
  for (const Edge& edge : followers) ++entries_[edge.to].ways_in;
  const Lists following = followers.empty() ? Lists() : Lists(steps_.size(), followers);

  Table<uint32_t> arrived(steps_.size(), 0);
  List<uint64_t> ready = {0};  // A heap of ranks, each with its step in the low half.
  while (!ready.empty()) {
    std::ranges::pop_heap(ready, std::greater());
    const auto step = static_cast<Node>(ready.back());
    ready.pop_back();
    FetchTargetsAhead(steps_, step, [&](Node to) { return dominators_.AddressOf(to); });
    FetchTargetsAhead(steps_, step, [&](Node to) { return &entries_[to]; });
    Enter(step);
    const auto follow = [&](Node to) {
      dominators_.AddEdge(step, to);
      if (++arrived[to] != entries_[to].ways_in) return;  // As after each back edge.
      ready.push_back(uint64_t{steps_[to].rank} << 32 | to);
      std::ranges::push_heap(ready, std::greater());
    };
    for (const Node to : steps_[step].next) follow(to);
    if (steps_[step].kind != Step::kLoop) continue;
    follow(steps_[step].value);
    if (!followers.empty()) std::ranges::for_each(following[step], follow);
  }
}

void Outline::Enter(Node step) {
  dominators_.Visit(step);
  Entry& entry = entries_[step];
  entry.weight = steps_[step].weight;
  entry.convergence = steps_[step].convergence;
  if (step == 0) return;
  const Node above = dominators_.parent(step);
  ++entries_[above].children;
  const bool is_inside = steps_[above].kind == Step::kLoop &&
                         (step == steps_[above].next.front() || step == steps_[above].value);
  entry.loop = is_inside ? above : entries_[above].loop;
}

// An edge out of a loop is a break until it has left the last loop, and counts from there on.
void Outline::CountLeavingEdges(Node from) {
  const Step& step = steps_[from];
  if (step.next.empty()) entries_[from].only_traps &= step.is_trap;
  for (const Node to : step.next) {
    const Node above = dominators_.parent(to);
    entries_[from].only_traps &= above == from;
    if (step.kind == Step::kLoop || IsBackEdge(steps_, from, to)) continue;
    Node source = from;
    while (entries_[source].loop != entries_[to].loop) source = entries_[source].loop;
    if (steps_[to].is_continue_target) {
      entries_[source].continues = true;
      continue;
    }
    ++entries_[source].leaving;
    --entries_[above].leaving;
  }
}

// Until now, `height` has been as if every child nested in the step's construct.
void Outline::MeasureHeight(Node step) {
  Entry& entry = entries_[step];
  if (entry.children == 0) return;
  const Node last = joins(step).empty() ? LastArm(step, /*may_break=*/false) : joins(step).back();
  const uint32_t last_height = last == kNoNode ? 0 : entries_[last].height;
  const bool last_is_highest = last != kNoNode && last_height + 1 == entry.height;
  if (last_is_highest) entry.height = entry.second_height;
  entry.nests_too_deep = entry.height >= kMostHeight;
  entry.height = std::max(entry.height, last_height);
}

void Outline::AddToParent(Node step) {
  const Entry& entry = entries_[step];
  const Node parent = dominators_.parent(step);
  Entry& above = entries_[parent];
  above.leaving += entry.leaving;
  above.weight += entry.weight;
  above.second_height = std::max(above.second_height, std::min(above.height, entry.height + 1));
  above.height = std::max(above.height, entry.height + 1);
  above.convergence = std::max(above.convergence, entry.convergence);
  above.only_traps &= entry.only_traps;
  above.continues |= entry.continues && entry.loop != parent;
  if (steps_[step].is_continue_target) return;
  // Invocations that take one case for different values need not run it together.
  const bool needs_merge = steps_[parent].is_switch && steps_[step].is_shared_case &&
                           entry.convergence >= Convergence::kSubgroup;
  lists_[--(entry.ways_in > 1 || needs_merge ? above.joins : above.arms).begin] = step;
}

Node Outline::LastArm(Node step, bool may_break) const {
  const Nodes choices = arms(step);
  const auto falls = [&](Node arm) { return next_case(arm) != kNoNode; };
  if (choices.empty() || steps_[step].kind == Step::kLoop || std::ranges::any_of(choices, falls)) {
    return kNoNode;
  }
  if (choices.size() == 1 && !steps_[step].is_switch) return choices.front();
  if (std::ranges::any_of(choices, [&](Node arm) { return entries_[arm].height >= kTallArm; })) {
    return std::ranges::max(choices, {}, [&](Node arm) { return entries_[arm].weight; });
  }
  const Node best = std::ranges::max(choices, {}, [&](Node arm) {
    const Entry& entry = entries_[arm];
    return std::tuple(entry.leaving > 0, !entry.only_traps, entry.convergence, entry.continues,
                      dominators_.place(arm));
  });
  return (may_break && !steps_[step].is_switch) || !IsPassedBy(step, best) ? best : kNoNode;
}

// By step that a switch dominates directly and leads to: the child of that switch under which all
// other ways to it start, or kNoNode.
std::vector<Node> Outline::FindSourceCases(std::span<const Edge> followers) const {
  std::vector<Node> sources(steps_.size(), kNoNode);
  std::vector<bool> is_target(steps_.size()), has_several(steps_.size());
  const auto note = [&](Node from, Node to) {
    const Node above = dominators_.parent(to);
    if (!steps_[above].is_switch || IsBackEdge(steps_, from, to)) return;
    if (from == above) {
      is_target[to] = true;
      return;
    }
    const Node child = dominators_.AncestorAt(from, dominators_.depth(to));
    if (sources[to] != kNoNode && sources[to] != child) has_several[to] = true;
    sources[to] = child;
  };
  for (const auto& [from, to] : followers) note(from, to);
  for (Node from = 0; from < steps_.size(); ++from) {
    for (const Node to : steps_[from].next) note(from, to);
  }
  for (Node step = 0; step < steps_.size(); ++step) {
    if (!is_target[step] || has_several[step]) sources[step] = kNoNode;
  }
  return sources;
}

// A join is a case if the switch and just one other case lead to it. Invocations need not meet
// there, so it may have no convergent code.
void Outline::FindFallthroughs(Node step, Nodes sources) {
  const Nodes all = joins(step);
  const auto place = [&](Node other) { return dominators_.place(other); };
  Range& kept = entries_[step].joins;
  kept.end = kept.begin;
  for (const Node join : all) {
    const Entry& own = entries_[join];
    const bool may_nest = join != all.back() || (IsPassedBy(step, join) && own.height < kTallArm);
    const Node source = sources[join];
    if (may_nest && own.convergence < Convergence::kSubgroup && source != kNoNode &&
        next_case(source) == kNoNode &&
        !std::ranges::binary_search(Listed(kept), place(source), {}, place)) {
      entries_[source].next_case = join;
    } else {
      lists_[kept.end++] = join;
    }
  }
}

// What holds a step that nests too deep does so too. So the target of any edge from a lifted join
// is lifted as well, or is beyond the top.
void Outline::LiftDeepJoins() {
  // By step: where the joins of its children would be lifted to, and where it is itself.
  std::vector<Node> tops(steps_.size(), kNoNode), new_parents(steps_.size(), kNoNode);
  std::vector<Edge> entries, kept_last;
  for (const Node step : dominators_.order()) {
    if (new_parents[step] != kNoNode) entries.push_back({new_parents[step], step});
    Node top = kNoNode;
    if (const Node above = dominators_.parent(step); above != kNoNode) {
      const bool is_header = entries_[step].loop == above && step != steps_[above].value;
      const bool is_last = tops[above] == above && step == joins(above).back();
      if (!is_header && !is_last) top = tops[above];
    }
    tops[step] = top;
    Nodes lifted = joins(step);
    if (!entries_[step].nests_too_deep || lifted.empty()) continue;
    if (top == kNoNode) {
      tops[step] = step;
      kept_last.push_back({step, lifted.back()});
      lifted = lifted.first(lifted.size() - 1);
    } else {
      entries_[step].joins = {};
    }
    for (const Node join : lifted) new_parents[join] = tops[step];
  }
  const Lists rows(steps_.size(), entries);
  for (const auto& [top, last] : kept_last) {
    entries_[top].joins.begin = lists_.size();
    lists_.insert(lists_.end(), rows[top].begin(), rows[top].end());
    lists_.push_back(last);
    entries_[top].joins.end = lists_.size();
  }
}

}  // namespace qptr::ir::structure
