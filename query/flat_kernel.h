// Makes a Kernel, or a shader, fit for an analysis of provenance that names real variables, whether
// or not Vulkan could run it.
//
// A Kernel's kernels are taken to be called from outside, and so are the functions that nothing
// names. With no kernel, so are all that it exports.

#ifndef QPTR_QUERY_FLAT_KERNEL_H_
#define QPTR_QUERY_FLAT_KERNEL_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::query {

// Numbers the instructions of a module that came from IR text, which have no origins.
void SupplyOrigins(ir::Module& module);

// The pointers of a lowered Kernel that start an allocation: its variables and arrays of run-time
// length, its ByVal parameters, and the pointer parameters that are given from outside.
std::vector<ir::Id> FindKernelRoots(const ir::Module& module);

struct FlatKernel {
  ir::IdMap<ir::Id> values;  // By pointer that is no global variable: the value that has its facts.
  ir::IdMap<ir::Id> roots;   // By variable that was made: the parameter that it stands for.
};

// Leaves a module with flat pointers that is of use only for analysis.
ir::Diagnostics FlattenKernel(ir::Module& module, FlatKernel& flat);

// The same for any lowered module. A shader's pointers stay loose. `extend` may add code, and runs
// while calls through pointers are still there.
ir::Diagnostics Flatten(ir::Module& module, FlatKernel& flat, absl::FunctionRef<void()> extend);

}  // namespace qptr::query

#endif  // QPTR_QUERY_FLAT_KERNEL_H_
