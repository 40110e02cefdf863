#include "structure/loop_frames.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <tuple>

#include "qptr/dominators.h"
#include "qptr/loops.h"

namespace qptr::ir::structure {
namespace {

// The most instructions that stay in a loop behind its own test, and the most loops in a row that
// stay there behind any.
constexpr uint32_t kMostWeightInside = 96, kMostLoopsInside = 16;

// About a step and all that it dominates.
struct Region {
  uint32_t weight = 0;
  uint32_t loops = 0;   // On one path, at most.
  int64_t leaving = 0;  // Edges.
  bool converges = false;
};

struct Loop {
  std::vector<Node> latches;
  std::vector<Node> exits;  // The steps just outside whose immediate dominator is inside.
  Node first_test = 0;
  bool converges = false;
  Node frame = 0;       // Its kLoop step.
  Node back = kNoNode;  // What its back edges now lead to.
};

class Framer {
 public:
  Framer(Steps& steps, const Graph& graph, const LoopForest& forest)
      : steps_(steps),
        graph_(graph),
        forest_(forest),
        dominators_(graph),
        regions_(graph.size()),
        numbers_(graph.size()),
        loops_(forest.headers().size()),
        follows_(graph.size(), kNoNode) {}

  std::vector<Edge> Run() {
    MeasureRegions();
    DescribeLoops();
    for (const Node header : forest_.headers()) ChooseWhatFollows(header);
    for (const Node header : forest_.headers()) AddFrame(header);
    std::vector<Edge> followers;
    for (Node step = 0; step < graph_.size(); ++step) {
      for (Node& next : steps_[step].next) {
        const bool repeats = forest_.IsHeader(next) && forest_.Contains(next, step);
        next = repeats ? LoopOf(next).back : WayInto(next);
      }
      if (follows_[step] != kNoNode)
        followers.push_back({LoopOf(follows_[step]).frame, WayInto(step)});
    }
    return followers;
  }

 private:
  Loop& LoopOf(Node header) { return loops_[numbers_[header]]; }
  Node WayInto(Node step) { return forest_.IsHeader(step) ? LoopOf(step).frame : step; }

  void MeasureRegions() {
    for (const Node step : std::views::reverse(dominators_.preorder())) {
      Region& region = regions_[step];
      region.weight += steps_[step].weight;
      region.loops += forest_.IsHeader(step) ? 1 : 0;
      region.converges |= steps_[step].convergence != Convergence::kNone;
      for (const Node next : graph_.successors(step)) {
        ++region.leaving;
        --regions_[dominators_.Dominates(next, step) ? next : dominators_.parent(next)].leaving;
      }
      if (step == 0) continue;
      Region& above = regions_[dominators_.parent(step)];
      above.weight += region.weight;
      above.loops = std::max(above.loops, region.loops);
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
        if (forest_.Contains(header, from)) loop.latches.push_back(from);
      }
      loop.first_test = header;
      while (graph_.successors(loop.first_test).size() == 1) {
        const Node next = graph_.successors(loop.first_test).front();
        if (forest_.IsHeader(next)) break;
        loop.first_test = next;
      }
    }
    for (const Node step : dominators_.preorder().subspan(1)) {
      const Node own = forest_.innermost(step);
      if (own != kNoNode) LoopOf(own).converges |= steps_[step].convergence != Convergence::kNone;
      Node left = kNoNode;  // The outermost loop that the step is an exit of.
      for (Node loop = forest_.innermost(dominators_.parent(step)); !forest_.Contains(loop, step);
           loop = forest_.outer(loop)) {
        left = loop;
      }
      if (left != kNoNode) LoopOf(left).exits.push_back(step);
    }
    for (const Node header : std::views::reverse(forest_.headers())) {
      const Node outer = forest_.outer(header);
      if (outer != kNoNode) LoopOf(outer).converges |= LoopOf(header).converges;
    }
  }

  // Whether the step is where the condition of a `while` or a `do` would lead.
  bool FollowsTest(Node header, Node exit) {
    const Loop& loop = LoopOf(header);
    const Node latch = loop.latches.size() == 1 ? loop.latches.front() : kNoNode;
    return std::ranges::any_of(graph_.predecessors(exit),
                               [&](Node from) { return from == loop.first_test || from == latch; });
  }

  void ChooseWhatFollows(Node header) {
    Node best = kNoNode;
    std::tuple<uint32_t, bool, bool, bool, uint32_t> best_merit;
    for (const Node exit : LoopOf(header).exits) {
      const Region& region = regions_[exit];
      const bool follows_test = FollowsTest(header, exit);
      const bool is_large = region.loops > 0 || region.weight > kMostWeightInside;
      const bool must_follow =
          region.converges || region.loops > kMostLoopsInside || (follows_test && is_large);
      if (must_follow) follows_[exit] = header;
      // Unless all that gets past the loop goes through this exit, it would need a test.
      if (region.leaving != regions_[header].leaving) continue;
      const std::tuple merit(region.leaving > 0 ? steps_[exit].rank : 0, must_follow, follows_test,
                             graph_.predecessors(exit).size() > 1, region.weight);
      if (best == kNoNode || merit > best_merit) {
        best = exit;
        best_merit = merit;
      }
    }
    if (best != kNoNode) follows_[best] = header;
  }

  // A continue target may only go back, or else straight to the loop's merge block.
  bool MayContinueAt(Node header, Node latch) {
    const Nodes next = graph_.successors(latch);
    if (latch == header || forest_.innermost(latch) != header || steps_[latch].is_switch)
      return false;
    if (LoopOf(header).converges && graph_.predecessors(latch).size() > 1) return false;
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
    Node target = loop.latches.front();
    if (loop.latches.size() > 1 || !MayContinueAt(header, target)) {
      loop.back = target = Add(steps_, {.rank = kNoNode, .next = {loop.frame}});
    }
    steps_[target].is_continue_target = true;
    steps_[loop.frame].value = target;
    // Invocations are sure to meet at a merge block, but not at a continue target.
    if (loop.converges && loop.latches.size() > 1) {
      loop.back = Add(steps_, {.rank = kNoNode, .next = {target}});
    }
  }

  Steps& steps_;
  const Graph& graph_;
  const LoopForest& forest_;
  const DominatorTree dominators_;
  std::vector<Region> regions_;
  std::vector<uint32_t> numbers_;  // By header, in `loops_`.
  std::vector<Loop> loops_;
  std::vector<Node> follows_;  // By step: the header of the loop that it must come after.
};

}  // namespace

std::vector<Edge> FrameLoops(Steps& steps) {
  const Graph graph = GraphOf(steps);
  const LoopForest forest(graph);
  if (forest.headers().empty()) return {};
  return Framer(steps, graph, forest).Run();
}

}  // namespace qptr::ir::structure
