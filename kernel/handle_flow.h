// Finds the arguments and literals that each image or sampler of a Kernel may be. Internal.

#ifndef QPTR_KERNEL_HANDLE_FLOW_H_
#define QPTR_KERNEL_HANDLE_FLOW_H_

#include <cstdint>
#include <vector>

#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

inline bool IsImageOrSampler(const Instruction& type) {
  return type.op == Op::TypeImage || type.op == Op::TypeSampler || type.op == Op::TypeSampledImage;
}

// For each value, the positions in `sources` of those that may flow into it or into a part of it,
// in order. Memory is one place, apart from variables whose address does not escape.
//
// It ends because each source visits a value once.
IdMap<std::vector<uint32_t>> FollowHandles(Module& module, Words sources);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_HANDLE_FLOW_H_
