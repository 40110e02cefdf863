// Rewrites what the target cannot say, from quasi-pointer IR to quasi-pointer IR.
//
// Takes a lowered module. Leaves one in which every logical pointer is derived from a root and
// every access lies on a node of its allocation's shape, and gives those shapes for lifting. Each
// step runs once, from facts that were solved before it.

#ifndef QPTR_LEGALIZE_LEGALIZE_H_
#define QPTR_LEGALIZE_LEGALIZE_H_

#include <cstdint>

#include "analyze/layouts.h"
#include "legalize/flow.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

struct Statistics {
  uint32_t carriers = 0;  // Words and arrays of words that stand in for disputed bytes.
  uint32_t tags = 0;      // Allocations that pointers tell apart at run time.
  uint32_t views = 0;     // Of buffers, beside their first.
  uint32_t functions_added = 0;
  double analyze_seconds = 0;
};

struct Legalized {
  Layouts layouts;
  IdMap<PointerForm> forms;
  Statistics statistics;
};

Diagnostics Legalize(Module& module, const Target& target, Legalized& out);

// The two halves of `Legalize`, for a caller that wants to see the layouts beside the code that
// they were recovered from. The first ends by analyzing them.
Diagnostics LegalizeFlow(Module& module, const Target& target, Legalized& out);
Diagnostics LegalizeAccesses(Module& module, Legalized& out);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_LEGALIZE_H_
