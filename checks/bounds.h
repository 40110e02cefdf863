// Checked pointers: each null, misaligned or out-of-bounds access becomes a trap.
//
// This is a pointer model of its own, written as one pass from quasi-pointers to quasi-pointers. A
// pointer there means what it meant, and carries integers beside it that say where it is. The
// passes that follow know nothing of them. docs/checks.md walks through the parts.

#ifndef QPTR_CHECKS_BOUNDS_H_
#define QPTR_CHECKS_BOUNDS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Each pointer of each access counts once, and so does each index that must stay in its array.
struct CheckCounts {
  uint64_t made = 0;
  uint64_t proved = 0;    // The analysis shows that it cannot fail.
  uint64_t repeated = 0;  // The same check has been made on every way there.
  uint64_t unseen = 0;    // The size of an allocation is not known.
};

// Needs no function pointer, and the lengths of arrays in bytes. Must come before a kernel's
// variables are merged and locals move to the stack, while each allocation still has its own name.
// Leaves a qptr.trap for each way to fail, and may leave a qptr.length of a kernel's argument.
// `prepare` does to a draft of the module what provenance needs.
Diagnostics CheckBounds(Module& module, const Target& target,
                        absl::FunctionRef<void(Module&)> prepare, CheckCounts* counts = nullptr);

}  // namespace qptr::ir

#endif  // QPTR_CHECKS_BOUNDS_H_
