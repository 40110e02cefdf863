// Makes one loop of cycles that cannot be natural loops as they are. Internal.
//
// A knot is a set of steps that all reach each other. Each edge into it, and enough of its own to
// break its cycles, takes a detour: it notes the number of its target and goes to a new header,
// from which a tree of tests leads to the step of that number.

#ifndef QPTR_STRUCTURE_KNOTS_H_
#define QPTR_STRUCTURE_KNOTS_H_

#include <cstdint>
#include <vector>

#include "qptr/graph.h"
#include "qptr/loops.h"
#include "structure/steps.h"

namespace qptr::ir::structure {

// Leaves room within SPIR-V's limit for the other constructs between one loop and the next.
inline constexpr uint32_t kMostNaturalLoops = 64;

struct Knots {
  // The edge `steps[from].next[slot]` goes through the header of `knot`, and from there through
  // those of the inner knots that hold its target.
  struct Detour {
    Node from = 0;
    uint32_t slot = 0;
    uint32_t knot = 0;
  };

  std::vector<uint32_t> outer;  // By knot: the one around it, which comes earlier, or kNoNode.
  std::vector<uint32_t> homes;  // By step: the innermost knot that holds it.
  std::vector<Detour> detours;
};

// Adds one step for each detour, and at most one for each target and two for each knot.
void Tie(const Knots& knots, Steps& steps);

// The loops that have several entries, and those with very many levels of loops inside them. Nested
// ones form one knot. Tying them leaves the graph reducible.
Knots FindTangledLoops(const Steps& steps, const LoopForest& loops);

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_KNOTS_H_
