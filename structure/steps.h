// The graph that the structurizer works on: a function's blocks, and the nodes that it adds.
// Internal.

#ifndef QPTR_STRUCTURE_STEPS_H_
#define QPTR_STRUCTURE_STEPS_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/function_view.h"
#include "qptr/graph.h"
#include "qptr/loops.h"
#include "structure/convergence.h"

namespace qptr::ir::structure {

inline constexpr uint32_t kMostNesting = 1023;  // SPIR-V's limit.

struct Step {
  enum Kind : uint8_t {
    kBlock,      // `value` is the block.
    kEmpty,      // It only leads on.
    kSetEntry,   // Notes that control is on its way to the entry numbered `value`.
    kTestEntry,  // Goes to `next[0]` if that number is below `value`, and else to `next[1]`.
    kLoop,       // Stands before a loop's header. `value` is the loop's continue target.
  };

  Kind kind = kEmpty;
  uint32_t value = 0;
  uint32_t rank = 0;    // Orders steps where their edges do not: as the input's blocks came.
  uint32_t weight = 1;  // In instructions.
  Convergence convergence = Convergence::kNone;
  bool is_switch = false;
  bool is_shared_case = false;  // Some switch names it more than once.
  bool is_trap = false;         // It ends the invocation or is never run to its end.
  bool is_continue_target = false;
  // All different. Those of a block stand for its successors, in their order.
  absl::InlinedVector<Node, 2> next = {};
};

// The entry is step 0. It reaches all the others, and none leads to it.
using Steps = std::vector<Step>;

// Replaces `steps` by one for each block that the entry reaches, in the order of a depth-first
// search. Gives whether they have a cycle.
bool FindSteps(const FunctionView& function, const ConvergenceTable& convergence, Steps& steps);

Graph GraphOf(const Steps& steps);

// Of the steps as they were when it was made.
struct Cycles {
  explicit Cycles(const Steps& steps) : graph(GraphOf(steps)), loops(graph) {}

  Graph graph;
  LoopForest loops;
};

inline Node Add(Steps& steps, const Step& step) {
  steps.push_back(step);
  return steps.size() - 1;
}

// Jumps may lead anywhere in a huge function. A walk that goes about in the order of the steps
// calls this at each, so that `entry_of(target)` is in the cache when a later one looks it up.
template <typename EntryOf>
void FetchTargetsAhead(const Steps& steps, size_t step, EntryOf entry_of) {
  constexpr size_t kCachedSteps = 1 << 12, kLead = 12;
  if (steps.size() <= kCachedSteps || step + kLead >= steps.size()) return;
  for (const Node target : steps[step + kLead].next) __builtin_prefetch(entry_of(target));
}

// Once the loops have their kLoop steps.
inline bool IsBackEdge(const Steps& steps, Node from, Node to) {
  return steps[from].is_continue_target && steps[to].kind == Step::kLoop && steps[to].value == from;
}

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_STEPS_H_
