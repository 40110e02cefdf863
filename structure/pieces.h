// The blocks of the structured function, before they have instructions. Internal.

#ifndef QPTR_STRUCTURE_PIECES_H_
#define QPTR_STRUCTURE_PIECES_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/graph.h"
#include "structure/constructs.h"
#include "structure/steps.h"

namespace qptr::ir::structure {

struct Piece {
  enum Ending : uint8_t {
    kBranch,       // To its one target. With none, it is never reached.
    kTerminator,   // That of the block `value`, with a target for each of its successors.
    kScope,        // A switch that has only a default.
    kEntryBelow,   // To its first target if the noted entry is below `value`, else to its second.
    kStateBelow,   // The same for the state.
    kStateEquals,  // To its first target if the state is `value`.
  };

  // Whether it has a choice that no old block had.
  bool Tests() const { return ending >= kEntryBelow; }

  Node block = kNoNode;  // The old block whose label and code it has.
  // What it sets the entry and the state to, if anything.
  uint32_t entry = kNoNode, state = kNoNode;
  Node merge = kNoNode, continue_target = kNoNode;
  Ending ending = kBranch;
  uint32_t value = 0;
  absl::InlinedVector<Node, 2> targets;  // All different.
};

// In the order of the output. Each is after those that dominate it.
std::vector<Piece> CutPieces(const Steps& steps, const Constructs& constructs);

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_PIECES_H_
