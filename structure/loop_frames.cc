#include "structure/loop_frames.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <tuple>

#include "qptr/loops.h"
#include "structure/forward_dominators.h"
#include "structure/last_arms.h"
#include "structure/tables.h"

namespace qptr::ir::structure {
namespace {

// The most instructions that are drawn into a loop from after it, and the most loops in a row that
// stay in another on one of its exits.
constexpr uint32_t kMostWeightInside = 96, kMostLoopsInside = 16;

// The most ways to a loop's end that are given a merge block to meet in.
constexpr uint32_t kMostArmsAtEnd = 12;

// About a step and all that it dominates.
struct Region {
  uint32_t weight = 0;
  uint32_t last_rank = 0;
  uint32_t loops = 0;        // On one path, at most.
  int32_t leaving = 0;       // Edges.
  uint32_t reach = kNoNode;  // The depth of the dominator whose region holds all its edges.
  bool converges = false;
};

// Of an exit, as the one that follows its loop for free.
using Merit = std::tuple<uint32_t, bool, bool, bool, uint32_t, uint32_t>;

struct Loop {
  uint32_t latches = 0;
  Node latch = 0;          // One of those.
  uint32_t last_rank = 0;  // Of those.
  Node best_exit = kNoNode;
  Merit best_merit;
  bool converges = false;
  bool ends_in_join = false;  // The ways to its end meet first, and go on from there as one.
  Node frame = 0;             // Its kLoop step.
  Node back = kNoNode;        // What its back edges now lead to.
};

class Framer {
 public:
  Framer(Steps& steps, const Graph& graph, const LoopForest& forest)
      : steps_(steps),
        graph_(graph),
        forest_(forest),
        dominators_(graph.size()),
        regions_(graph.size()),
        numbers_(graph.size()),
        loops_(forest.headers().size()),
        follows_(graph.size(), kNoNode) {}

  std::vector<Edge> Run() {
    FindDominators();
    MeasureRegions();
    DescribeLoops();
    ChooseWhatFollows();
    ChooseHowLoopsEnd();
    for (const Node header : forest_.headers()) AddFrame(header);
    std::vector<Edge> followers;
    followers.reserve(loops_.size());
    for (Node step = 0; step < graph_.size(); ++step) {
      for (Node& next : steps_[step].next) {
        if (forest_.IsHeader(next))
          next = forest_.Contains(next, step) ? LoopOf(next).back : LoopOf(next).frame;
      }
      if (follows_[step] != kNoNode)
        followers.push_back({LoopOf(follows_[step]).frame, WayInto(step)});
    }
    return followers;
  }

 private:
  Loop& LoopOf(Node header) { return loops_[numbers_[header]]; }
  Node WayInto(Node step) { return forest_.IsHeader(step) ? LoopOf(step).frame : step; }

  void FindDominators() {
    const DepthFirstSearch search(graph_, 0);
    for (const Node step : std::views::reverse(search.postorder)) {
      FetchTargetsAhead(steps_, step, [&](Node to) { return dominators_.AddressOf(to); });
      dominators_.Visit(step);
      for (const Node next : graph_.successors(step)) dominators_.AddEdge(step, next);
    }
    dominators_.Number();
  }

  void MeasureRegions() {
    for (const Node step : std::views::reverse(dominators_.order())) {
      Region& region = regions_[step];
      region.weight += steps_[step].weight;
      region.last_rank = std::max(region.last_rank, steps_[step].rank);
      region.loops += forest_.IsHeader(step) ? 1 : 0;
      region.converges |= steps_[step].convergence != Convergence::kNone;
      for (const Node next : graph_.successors(step)) {
        const Node holder = dominators_.Dominates(next, step) ? next : dominators_.parent(next);
        ++region.leaving;
        --regions_[holder].leaving;
        region.reach = std::min(region.reach, dominators_.depth(holder));
      }
      if (step == 0) continue;
      Region& above = regions_[dominators_.parent(step)];
      above.weight += region.weight;
      above.last_rank = std::max(above.last_rank, region.last_rank);
      above.loops = std::max(above.loops, region.loops);
      above.reach = std::min(above.reach, region.reach);
      above.leaving += region.leaving;
      above.converges |= region.converges;
    }
  }

  void DescribeLoops() {
    uint32_t count = 0;
    for (const Node header : forest_.headers()) {
      numbers_[header] = count++;
      Loop& loop = LoopOf(header);
      for (const Node from : graph_.predecessors(header)) {
        if (!forest_.Contains(header, from)) continue;
        ++loop.latches;
        loop.latch = from;
        loop.last_rank = std::max(loop.last_rank, steps_[from].rank);
      }
    }
    if (!regions_[0].converges) return;
    for (Node step = 0; step < graph_.size(); ++step) {
      const Node own = forest_.innermost(step);
      if (own != kNoNode) LoopOf(own).converges |= steps_[step].convergence != Convergence::kNone;
    }
    for (const Node header : std::views::reverse(forest_.headers())) {
      const Node outer = forest_.outer(header);
      if (outer != kNoNode) LoopOf(outer).converges |= LoopOf(header).converges;
    }
  }

  // Whether the source seems to have had the exit after the loop. Compilers keep the order of the
  // source, except that they may move the test to the end of a loop.
  bool SeemsToFollow(Node header, Node exit) {
    const Loop& loop = LoopOf(header);
    const Nodes sources = graph_.predecessors(exit);
    return regions_[exit].last_rank > loop.last_rank ||
           (loop.latches == 1 && std::ranges::find(sources, loop.latch) != sources.end());
  }

  // Whether all that gets past the loop goes through the exit. One that also leaves an inner loop
  // counts only if the source has it after this one.
  bool FollowsForFree(Node header, Node exit) {
    const Region& region = regions_[exit];
    if (region.leaving > 0 && region.reach >= dominators_.depth(header)) return false;
    return (forest_.innermost(dominators_.parent(exit)) == header || SeemsToFollow(header, exit)) &&
           region.leaving == regions_[header].leaving;
  }

  // A loop's exits are the steps just outside it whose immediate dominator is inside.
  void ChooseWhatFollows() {
    for (Node step = 1; step < graph_.size(); ++step) {
      Node left = kNoNode;  // The outermost loop that the step is an exit of.
      for (Node loop = forest_.innermost(dominators_.parent(step)); !forest_.Contains(loop, step);
           loop = forest_.outer(loop)) {
        left = loop;
      }
      if (left != kNoNode) WeighExit(left, step);
    }
    for (const Node header : forest_.headers()) {
      if (LoopOf(header).best_exit != kNoNode) follows_[LoopOf(header).best_exit] = header;
    }
  }

  void WeighExit(Node header, Node exit) {
    const Region& region = regions_[exit];
    const bool seems_to_follow = SeemsToFollow(header, exit);
    const bool is_large = region.loops > 0 || region.weight > kMostWeightInside;
    const bool must_follow =
        region.converges || region.loops > kMostLoopsInside || (seems_to_follow && is_large);
    if (must_follow) follows_[exit] = header;
    if (!FollowsForFree(header, exit)) return;
    const Merit merit(region.leaving > 0 ? steps_[exit].rank : 0, must_follow, seems_to_follow,
                      graph_.predecessors(exit).size() > 1, region.weight,
                      graph_.size() - dominators_.number(exit));
    Loop& loop = LoopOf(header);
    if (merit < loop.best_merit) return;
    loop.best_exit = exit;
    loop.best_merit = merit;
  }

  // Invocations are sure to meet at a merge block, but not at a continue target. Drivers also make
  // longer code for one with several ways in, so a few ways join if none has a join to get past.
  void ChooseHowLoopsEnd() {
    std::optional<LastArms> last_arms;
    for (const Node header : forest_.headers()) {
      Loop& loop = LoopOf(header);
      const Node end = loop.latches == 1 ? loop.latch : header;
      const Nodes sources = graph_.predecessors(end);
      const size_t ways = end == header ? loop.latches : sources.size();
      if (ways > 1 && loop.converges) {
        loop.ends_in_join = true;
      } else if (ways > 1 && ways <= kMostArmsAtEnd) {
        if (!last_arms)
          last_arms.emplace(forest_, dominators_, [&](Node step) { return IsJoinInRound(step); });
        loop.ends_in_join = std::ranges::all_of(sources, [&](Node from) {
          return !forest_.Contains(header, from) || last_arms->EndsRound(from, header);
        });
      }
    }
  }

  // An exit counts too, unless it comes after its loop.
  bool IsJoinInRound(Node step) {
    const Node header = forest_.innermost(step);
    const size_t ways = graph_.predecessors(step).size();
    if (follows_[step] != kNoNode) return false;
    if (header == kNoNode) return ways > 1;
    const Loop& loop = LoopOf(header);
    if (step == header) return ways - loop.latches > 1;
    return ways > 1 && (loop.latches > 1 || loop.latch != step);
  }

  // A continue target may only go back, or else straight to the loop's merge block.
  bool MayContinueAt(Node header, Node latch) {
    const Nodes next = graph_.successors(latch);
    if (latch == header || forest_.innermost(latch) != header || steps_[latch].is_switch)
      return false;
    if (LoopOf(header).ends_in_join) return false;
    return std::ranges::all_of(next, [&](Node to) {
      return to == header || follows_[to] != kNoNode || !dominators_.Dominates(header, to);
    });
  }

  void AddFrame(Node header) {
    Loop& loop = LoopOf(header);
    loop.back = loop.frame = Add(steps_, {.kind = Step::kLoop,
                                          .rank = steps_[header].rank,
                                          .is_shared_case = steps_[header].is_shared_case,
                                          .next = {header}});
    Node target = loop.latch;
    if (loop.latches > 1 || !MayContinueAt(header, target)) {
      loop.back = target = Add(steps_, {.rank = kNoNode, .next = {loop.frame}});
    }
    steps_[target].is_continue_target = true;
    steps_[loop.frame].value = target;
    if (loop.ends_in_join && loop.latches > 1) {
      loop.back = Add(steps_, {.rank = kNoNode, .next = {target}});
    }
  }

  Steps& steps_;
  const Graph& graph_;
  const LoopForest& forest_;
  ForwardDominators dominators_;
  Table<Region> regions_;
  Table<uint32_t> numbers_;  // By header, in `loops_`.
  Table<Loop> loops_;
  Table<Node> follows_;  // By step: the header of the loop that it must come after.
};

}  // namespace

std::vector<Edge> FrameLoops(Steps& steps, const Cycles& cycles) {
  return Framer(steps, cycles.graph, cycles.loops).Run();
}

}  // namespace qptr::ir::structure
