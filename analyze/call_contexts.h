// Tells the calls of a function apart, by giving a draft of the module a copy of it for each.
// Internal.
//
// A function has a copy for each chain of calls that leads to it, if its budget allows that, else
// for each call that names it, else as many as it can, which those calls share. A recursive call
// goes back to the copy that it came from. Copies do the same, so any such choice is sound.
//
// A function may take kCopiesOfFunction times its size and kInstructionsPerCall for each call of
// it, and all may draw on kSpareInstructions. So the draft is linear in the module.

#ifndef QPTR_ANALYZE_CALL_CONTEXTS_H_
#define QPTR_ANALYZE_CALL_CONTEXTS_H_

#include <cstdint>
#include <vector>

#include "qptr/call_graph.h"
#include "qptr/module.h"

namespace qptr::ir {

inline constexpr uint64_t kCopiesOfFunction = 4;
inline constexpr uint64_t kInstructionsPerCall = 32;
inline constexpr uint64_t kSpareInstructions = 1 << 14;

struct CallContexts {
  Module draft;               // Each function is its own first copy.
  std::vector<Id> originals;  // By id of the draft.
};

CallContexts CopyForEachCall(const Module& module, const CallGraph& calls);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_CALL_CONTEXTS_H_
