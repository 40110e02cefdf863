// Ends a loop on an index that it walks, in place of a count of its rounds. Internal.
//
// The source said `at != end`. That takes one value less around the loop, and lavapipe runs a
// counter that all invocations share much slower than one of their own.

#ifndef QPTR_LEGALIZE_WALK_ENDS_H_
#define QPTR_LEGALIZE_WALK_ENDS_H_

#include <span>

#include "qptr/module.h"

namespace qptr::ir {

// A phi of 64 bits with two ways in. Only `next` and `test` read it, and only it and `test` read
// `next`.
struct RoundCount {
  bool IsDistance() const { return last != 0; }

  Id phi = 0;
  Id next = 0;  // What a round leaves of it.
  Id test = 0;  // Compares one of the two with zero.
  // A distance is that between two words, in any unit. Any other count is of rounds.
  Id first = 0;
  Id last = 0;
};

// Leaves the counts that have no such index beside them, and rounds that may not fit in a word.
void EndWalksOnIndices(Module& module, std::span<const RoundCount> counts);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_WALK_ENDS_H_
