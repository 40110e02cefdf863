#include "structure/outline.h"

#include <algorithm>
#include <functional>
#include <queue>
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

Graph ForwardGraph(const Steps& steps, std::span<const Edge> followers) {
  std::vector<Edge> edges(followers.begin(), followers.end());
  for (Node from = 0; from < steps.size(); ++from) {
    for (const Node to : steps[from].next) {
      if (!IsBackEdge(steps, from, to)) edges.push_back({from, to});
    }
    if (steps[from].kind == Step::kLoop) edges.push_back({from, steps[from].value});
  }
  return {static_cast<uint32_t>(steps.size()), std::move(edges)};
}

// By step: its place in the topological order that is closest to the ranks.
std::vector<uint32_t> OrderOf(const Steps& steps, const Graph& graph) {
  using Ranked = std::pair<uint32_t, Node>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> ready;
  std::vector<uint32_t> order(graph.size()), arrived(graph.size());
  ready.emplace(0, 0);
  for (uint32_t place = 0; !ready.empty(); ++place) {
    const Node step = ready.top().second;
    ready.pop();
    order[step] = place;
    for (const Node next : graph.successors(step)) {
      if (++arrived[next] == graph.predecessors(next).size()) ready.emplace(steps[next].rank, next);
    }
  }
  return order;
}

}  // namespace

Outline::Outline(const Steps& steps, std::span<const Edge> followers)
    : steps_(steps),
      graph_(ForwardGraph(steps, followers)),
      dominators_(graph_),
      order_(OrderOf(steps, graph_)),
      entries_(steps.size()) {
  CountLeavingEdges();
  for (const Node step : std::views::reverse(dominators_.preorder())) {
    Measure(step);
    MeasureHeight(step);
    if (steps[step].is_switch && !entries_[step].nests_too_deep) FindFallthroughs(step);
  }
  LiftDeepJoins();
}

// An edge out of a loop is a break until it has left the last loop, and counts from there on.
void Outline::CountLeavingEdges() {
  std::vector<Node> loops(steps_.size(), kNoNode);  // By step: the one whose construct holds it.
  for (const Node step : dominators_.preorder().subspan(1)) {
    const Node above = dominators_.parent(step);
    const bool is_inside = steps_[above].kind == Step::kLoop &&
                           (step == steps_[above].next.front() || step == steps_[above].value);
    loops[step] = is_inside ? above : loops[above];
  }
  for (Node from = 0; from < steps_.size(); ++from) {
    if (steps_[from].kind == Step::kLoop) continue;
    for (const Node to : steps_[from].next) {
      if (IsBackEdge(steps_, from, to) || steps_[to].is_continue_target) continue;
      Node source = from;
      while (loops[source] != loops[to]) source = loops[source];
      ++entries_[source].leaving;
      --entries_[dominators_.parent(to)].leaving;
    }
  }
}

void Outline::Measure(Node step) {
  const Step& own = steps_[step];
  Entry& entry = entries_[step];
  entry.weight = own.weight;
  entry.convergence = own.convergence;
  const auto is_below = [&](Node next) { return dominators_.parent(next) == step; };
  entry.only_traps = own.next.empty() ? own.is_trap : std::ranges::all_of(own.next, is_below);
  for (const Node child : dominators_.children(step)) {
    const Entry& below = entries_[child];
    entry.leaving += below.leaving;
    entry.weight += below.weight;
    entry.convergence = std::max(entry.convergence, below.convergence);
    entry.only_traps &= below.only_traps;
    if (steps_[child].is_continue_target) continue;
    // Invocations that take one case for different values need not run it together.
    const bool needs_merge = own.is_switch && steps_[child].is_shared_case &&
                             below.convergence >= Convergence::kSubgroup;
    const bool is_join = graph_.predecessors(child).size() > 1 || needs_merge;
    (is_join ? entry.joins : entry.arms).push_back(child);
  }
  const auto place = [&](Node child) { return order_[child]; };
  std::ranges::sort(entry.arms, {}, place);
  std::ranges::sort(entry.joins, {}, place);
}

void Outline::MeasureHeight(Node step) {
  Entry& entry = entries_[step];
  const Node last = entry.joins.empty() ? LastArm(step, /*may_break=*/false) : entry.joins.back();
  for (const Node child : dominators_.children(step)) {
    if (child != last) entry.height = std::max(entry.height, entries_[child].height + 1);
  }
  entry.nests_too_deep = entry.height >= kMostHeight;
  if (last != kNoNode) entry.height = std::max(entry.height, entries_[last].height);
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
    return std::tuple(entry.leaving > 0, !entry.only_traps, entry.convergence, order_[arm]);
  });
  return (may_break && !steps_[step].is_switch) || !IsPassedBy(step, best) ? best : kNoNode;
}

// A join is a case if the switch and just one other case lead to it. Invocations need not meet
// there, so it may have no convergent code.
void Outline::FindFallthroughs(Node step) {
  Entry& entry = entries_[step];
  std::vector<Node> kept;
  for (const Node join : entry.joins) {
    const Entry& own = entries_[join];
    const bool may_nest =
        join != entry.joins.back() || (IsPassedBy(step, join) && own.height < kTallArm);
    const Node source = CaseThatLeadsTo(step, join);
    const auto place = [&](Node other) { return order_[other]; };
    if (may_nest && own.convergence < Convergence::kSubgroup && source != kNoNode &&
        next_case(source) == kNoNode &&
        !std::ranges::binary_search(kept, order_[source], {}, place)) {
      entries_[source].next_case = join;
    } else {
      kept.push_back(join);
    }
  }
  entry.joins.assign(kept.begin(), kept.end());
}

// The child of the switch under which all other ways to one of its targets start, or kNoNode.
Node Outline::CaseThatLeadsTo(Node step, Node join) const {
  const Nodes children = dominators_.children(step);
  const auto number = [&](Node child) { return dominators_.number(child); };
  Node source = kNoNode;
  bool is_target = false;
  for (const Node from : graph_.predecessors(join)) {
    is_target |= from == step;
    if (from == step) continue;
    const Node child = *(std::ranges::upper_bound(children, number(from), {}, number) - 1);
    if (source != kNoNode && source != child) return kNoNode;
    source = child;
  }
  return is_target ? source : kNoNode;
}

// What holds a step that nests too deep does so too. So the target of any edge from a lifted join
// is lifted as well, or is beyond the top.
void Outline::LiftDeepJoins() {
  std::vector<Node> tops(steps_.size(), kNoNode);  // By step: where its joins would be lifted to.
  std::vector<Edge> kept_last;
  for (const Node step : dominators_.preorder()) {
    Entry& entry = entries_[step];
    const bool lifts = entry.nests_too_deep && !entry.joins.empty();
    const bool is_top = lifts && tops[step] == kNoNode;
    for (const Node child : dominators_.children(step)) tops[child] = is_top ? step : tops[step];
    if (steps_[step].kind == Step::kLoop) tops[steps_[step].next.front()] = kNoNode;
    if (is_top) {
      kept_last.push_back({step, entry.joins.back()});
      tops[entry.joins.back()] = kNoNode;
      entry.joins.pop_back();
    } else if (lifts) {
      auto& lifted = entries_[tops[step]].joins;
      lifted.insert(lifted.end(), entry.joins.begin(), entry.joins.end());
      entry.joins.clear();
    }
  }
  for (const auto& [top, last] : kept_last) {
    std::ranges::sort(entries_[top].joins, {}, [&](Node join) { return order_[join]; });
    entries_[top].joins.push_back(last);
  }
}

}  // namespace qptr::ir::structure
