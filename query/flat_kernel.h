// Makes a Kernel fit for the analysis of provenance, whether or not Vulkan could run it.
//
// Its kernels are taken to be called from outside, and so are the functions that nothing names.
// With no kernel, so are all that it exports.

#ifndef QPTR_QUERY_FLAT_KERNEL_H_
#define QPTR_QUERY_FLAT_KERNEL_H_

#include <vector>

#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::query {

// The pointers of a lowered Kernel that start an allocation: its variables and arrays of run-time
// length, its ByVal parameters, and the pointer parameters that are given from outside.
std::vector<ir::Id> FindKernelRoots(const ir::Module& module);

struct FlatKernel {
  ir::IdMap<ir::Id> values;  // By pointer of the Kernel's functions: the value that has its facts.
  ir::IdMap<ir::Id> roots;   // By variable that was made: the parameter that it stands for.
};

// Leaves a module with flat pointers that is of use only for analysis.
ir::Diagnostics FlattenKernel(ir::Module& module, FlatKernel& flat);

}  // namespace qptr::query

#endif  // QPTR_QUERY_FLAT_KERNEL_H_
