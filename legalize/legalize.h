// Rewrites what the target cannot say, from quasi-pointer IR to quasi-pointer IR.
//
// Takes a lowered module. Leaves one in which every logical pointer is derived from a root and
// every access lies on a node of its allocation's shape, and gives those shapes for lifting. Each
// step runs once, from facts that were solved before it.

#ifndef QPTR_LEGALIZE_LEGALIZE_H_
#define QPTR_LEGALIZE_LEGALIZE_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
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
  Diagnostics warnings;
};

Diagnostics Legalize(Module& module, const Target& target, Legalized& out);

// The first part of `Legalize`, which ends by analyzing the layouts, for a caller that wants to see
// them beside the code that they were recovered from. It calls `before_flow` while the pointers
// that flow are still there, and copies are accesses already.
Diagnostics LegalizeFlow(
    Module& module, const Target& target, Legalized& out,
    absl::FunctionRef<void()> before_flow = [] {});
// The second part, which rewrites the accesses as the layouts plan.
Diagnostics LegalizeAccesses(Module& module, Legalized& out);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_LEGALIZE_H_
