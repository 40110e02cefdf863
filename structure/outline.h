// Gives each step its place in a tree that is close to the dominator tree. Internal.
//
// A step with one way in is an *arm*, and stands where that branch is. Any other is a *join*. The
// joins that a step dominates directly follow that step's construct, in an order in which every
// edge goes forward. Where this would nest very deep, the joins of the upper levels all follow the
// topmost construct.

#ifndef QPTR_STRUCTURE_OUTLINE_H_
#define QPTR_STRUCTURE_OUTLINE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/graph.h"
#include "structure/forward_dominators.h"
#include "structure/steps.h"
#include "structure/tables.h"

namespace qptr::ir::structure {

class Outline {
 public:
  // Takes what FrameLoops leaves and gives.
  Outline(const Steps& steps, std::span<const Edge> followers);

  // In the order of the input.
  Nodes arms(Node step) const { return Listed(entries_[step].arms); }
  Nodes joins(Node step) const { return Listed(entries_[step].joins); }
  // For an arm of a switch, or a case after it: the case that it falls into, or kNoNode.
  Node next_case(Node step) const { return entries_[step].next_case; }

  // For a step with no joins: the arm that may follow its construct instead of nesting in it, or
  // kNoNode. `may_break` says that the other arms can get past that one by a break or a continue.
  Node LastArm(Node step, bool may_break) const;
  // Whether an edge leaves what `step` dominates, other than from what `part` does, and stays
  // within one round of the loop around them.
  bool IsPassedBy(Node step, Node part) const {
    return entries_[step].leaving != entries_[part].leaving;
  }

 private:
  struct Range {
    uint32_t begin = 0, end = 0;  // In `lists_`.
  };
  struct Entry {
    uint32_t ways_in = 0, children = 0;
    Node loop = kNoNode;  // The one whose construct holds it.
    Range arms, joins;
    Node next_case = kNoNode;
    // The rest is about the step and all that it dominates.
    int32_t leaving = 0;
    uint32_t weight = 0;
    uint32_t height = 0;         // How deep its constructs would nest.
    uint32_t second_height = 0;  // The same without its highest child.
    Convergence convergence = Convergence::kNone;
    bool only_traps = true;
    bool continues = false;       // Some way goes on to the next round of the loop around it.
    bool nests_too_deep = false;  // Without what follows it.
  };

  Nodes Listed(Range range) const { return {lists_.data() + range.begin, range.end - range.begin}; }

  void FindDominators(std::span<const Edge> followers);
  void Enter(Node step);
  void CountLeavingEdges(Node from);
  void MeasureHeight(Node step);
  void AddToParent(Node step);
  std::vector<Node> FindSourceCases(std::span<const Edge> followers) const;
  void FindFallthroughs(Node step, Nodes sources);
  void LiftDeepJoins();

  const Steps& steps_;
  // With no back edges, and edges from a loop to what it is known to precede.
  ForwardDominators dominators_;
  Table<Entry> entries_;
  absl::InlinedVector<Node, 2 * kUsualSteps> lists_;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_OUTLINE_H_
