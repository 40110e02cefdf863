// Checks that a lowered Kernel has pointers where they belong, and nowhere else. Internal.

#ifndef QPTR_KERNEL_POINTER_CHECKS_H_
#define QPTR_KERNEL_POINTER_CHECKS_H_

#include "qptr/call_graph.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Lowering leaves that to the validator, which will never see a Kernel that becomes a shader.
void CheckPointerUses(const Module& module, const CallGraph& calls, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_POINTER_CHECKS_H_
