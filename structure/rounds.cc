#include "structure/rounds.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "qptr/dominators.h"
#include "qptr/loops.h"

namespace qptr::ir::structure {
namespace {

constexpr uint32_t kStepsPerUnitOfWork = 8;

// No invocation is waited for on its way to a trap, so such paths do not count.
DominatorTree PostDominatorsWithoutTraps(Steps steps) {
  for (Node step = 0; step < steps.size(); ++step) {
    if (steps[step].is_trap) steps[step].next = {step};
  }
  return PostDominators(GraphOf(steps));
}

class RoundFinder {
 public:
  explicit RoundFinder(const Steps& steps)
      : steps_(steps), post_dominators_(PostDominatorsWithoutTraps(steps)), places_(steps.size()) {
    std::vector<Edge> entries;
    for (Node from = 0; from < steps.size(); ++from) {
      for (uint32_t slot = 0; slot < steps[from].next.size(); ++slot) {
        entries.push_back({steps[from].next[slot], static_cast<uint32_t>(links_.size())});
        links_.push_back({from, slot});
      }
    }
    incoming_ = Lists(steps.size(), entries);
    knots_.homes.resize(steps.size(), kNoNode);
  }

  // Each visit cuts an edge of its cycle, so this ends.
  std::optional<Knots> Run(Module& module) && {
    cycle_.members.resize(steps_.size());
    std::iota(cycle_.members.begin(), cycle_.members.end(), 0);
    std::iota(places_.begin(), places_.end(), 0);
    FindInnerCycles();
    while (!pending_.empty()) {
      cycle_ = std::move(pending_.back());
      pending_.pop_back();
      module.CountGrowth(cycle_.members.size() / kStepsPerUnitOfWork);
      if (cycle_.depth > kMostNesting || module.Exhausted()) return std::nullopt;
      for (uint32_t at = 0; at < cycle_.members.size(); ++at) places_[cycle_.members[at]] = at;
      EndRounds();
      FindInnerCycles();
    }
    return std::move(knots_);
  }

 private:
  struct Link {
    Node from = 0;
    uint32_t slot = 0;
    bool is_cut = false;  // It ends a round, or takes a detour.
  };
  struct Cycle {
    std::vector<Node> members;
    uint32_t knot = kNoNode;  // The innermost around it.
    uint32_t depth = 0;
  };

  bool Holds(Node step) const {
    return step < places_.size() && places_[step] < cycle_.members.size() &&
           cycle_.members[places_[step]] == step;
  }
  bool IsInner(uint32_t link) const { return !links_[link].is_cut && Holds(links_[link].from); }

  // Between the members, as their places number them.
  std::vector<Edge> InnerEdges() const {
    std::vector<Edge> edges;
    for (const Node member : cycle_.members) {
      for (const uint32_t link : incoming_[member]) {
        if (IsInner(link)) edges.push_back({places_[links_[link].from], places_[member]});
      }
    }
    return edges;
  }

  Convergence MostOf(const std::vector<Node>& members) const {
    Convergence most = Convergence::kNone;
    for (const Node member : members) most = std::max(most, steps_[member].convergence);
    return most;
  }

  void FindInnerCycles() {
    const uint32_t root = cycle_.members.size();
    std::vector<Edge> edges = InnerEdges();
    for (uint32_t at = 0; at < root; ++at) edges.push_back({root, at});
    const LoopForest loops(Graph(root + 1, std::move(edges)), root);
    std::vector<Cycle> found;
    std::vector<uint32_t> numbers(root);  // By header.
    for (const Node header : loops.headers()) {
      if (loops.outer(header) == kNoNode) found.push_back({{}, cycle_.knot, cycle_.depth + 1});
      numbers[header] = found.size() - 1;
    }
    for (uint32_t at = 0; at < root; ++at) {
      const Node loop = loops.innermost(at);
      if (loop != kNoNode) found[numbers[loop]].members.push_back(cycle_.members[at]);
    }
    for (Cycle& cycle : found) {
      if (MostOf(cycle.members) != Convergence::kNone) pending_.push_back(std::move(cycle));
    }
  }

  void EndRounds() {
    std::vector<Node> entries;
    for (const Node member : cycle_.members) {
      const auto is_inner = [&](uint32_t link) { return IsInner(link); };
      if (!std::ranges::all_of(incoming_[member], is_inner)) entries.push_back(member);
    }
    const Convergence need = MostOf(cycle_.members);
    if (entries.size() == 1 && MayBeNatural(entries.front(), need)) {
      for (const uint32_t link : incoming_[entries.front()]) links_[link].is_cut = true;
      return;
    }
    knots_.outer.push_back(cycle_.knot);
    cycle_.knot = knots_.outer.size() - 1;
    for (const Node member : cycle_.members) {
      knots_.homes[member] = cycle_.knot;
      for (const uint32_t number : incoming_[member]) {
        Link& link = links_[number];
        const bool ends_round = need == Convergence::kBarrier
                                    ? steps_[link.from].convergence == need
                                    : !Holds(post_dominators_.parent(link.from));
        if (link.is_cut || (Holds(link.from) && !ends_round)) continue;
        link.is_cut = true;
        knots_.detours.push_back({link.from, link.slot, cycle_.knot});
      }
    }
  }

  bool MayBeNatural(Node header, Convergence need) const {
    if (need == Convergence::kQuad) return true;
    if (need == Convergence::kBarrier && cycle_.depth > kMostNaturalLoops) return false;
    const Graph graph(cycle_.members.size(), InnerEdges());
    const DominatorTree dominators(graph, places_[header]);
    const Nodes latches = graph.predecessors(places_[header]);
    const auto extremes =
        std::ranges::minmax(latches, {}, [&](Node latch) { return dominators.number(latch); });
    const auto is_in_every_round = [&](Node step) {
      return dominators.Dominates(places_[step], extremes.min) &&
             dominators.Dominates(places_[step], extremes.max);
    };
    if (need == Convergence::kBarrier) {
      // Such a barrier keeps all invocations in the same round.
      const auto sets_the_pace = [&](Node step) {
        return steps_[step].convergence == need && is_in_every_round(step);
      };
      if (std::ranges::any_of(cycle_.members, sets_the_pace)) return true;
      // One of the back edges may be an inner loop's, whose header is the same block.
      if (latches.size() > 1) return false;
    }
    // A round that passes the last of the header's post-dominators has passed the others.
    Node last = header;
    while (Holds(post_dominators_.parent(last))) last = post_dominators_.parent(last);
    return is_in_every_round(last);
  }

  const Steps& steps_;
  const DominatorTree post_dominators_;
  std::vector<Link> links_;
  Lists incoming_;  // By step: its links.
  Knots knots_;
  std::vector<Cycle> pending_;
  Cycle cycle_;
  std::vector<uint32_t> places_;  // By step: where it was last among the members of `cycle_`.
};

}  // namespace

std::optional<Knots> FindUnevenLoops(const Steps& steps, Module& module) {
  const auto converges = [](const Step& step) { return step.convergence != Convergence::kNone; };
  if (std::ranges::none_of(steps, converges)) return Knots();
  return RoundFinder(steps).Run(module);
}

}  // namespace qptr::ir::structure
