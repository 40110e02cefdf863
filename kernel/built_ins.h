// Computes a Kernel's built-in variables from Vulkan's. Internal.

#ifndef QPTR_KERNEL_BUILT_INS_H_
#define QPTR_KERNEL_BUILT_INS_H_

#include "kernel/editing.h"
#include "kernel/workgroup_size.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/shape.h"

namespace qptr::ir {

// A load of one, or of one of its components, becomes arithmetic. One that is used in another way
// becomes a Private variable, which each kernel fills first.
void TranslateBuiltIns(Builder& builder, Shapes& shapes, const KernelParameters& kernels,
                       const WorkgroupSizes& sizes, SpecIds& spec_ids, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_BUILT_INS_H_
