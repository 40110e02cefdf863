// Rewrites what a converted Kernel declares about itself. Internal.

#ifndef QPTR_KERNEL_PREAMBLE_H_
#define QPTR_KERNEL_PREAMBLE_H_

#include "kernel/workgroup_size.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Leaves a shader's capabilities, memory model, entry points and decorations. CPacked and the
// Alignment of variables stay until lifting, since they say how bytes lie. Buffers become coherent
// if the code orders the accesses to them.
void DeclareShader(Module& module, const Target& target, const WorkgroupSizes& sizes);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_PREAMBLE_H_
