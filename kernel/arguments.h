// Turns the parameters of kernels into descriptors, push constants and Workgroup arrays. Internal.

#ifndef QPTR_KERNEL_ARGUMENTS_H_
#define QPTR_KERNEL_ARGUMENTS_H_

#include "kernel/editing.h"
#include "kernel/workgroup_size.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/options.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Leaves each kernel without parameters, and reflects it with its arguments.
void BindArguments(Builder& builder, Shapes& shapes, const KernelParameters& kernels,
                   const Target& target, const WorkgroupSizes& sizes, SpecIds& spec_ids,
                   Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ARGUMENTS_H_
