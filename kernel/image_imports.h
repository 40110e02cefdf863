// The image functions that LLVM's back end does not translate, or not wholly. Internal.

#ifndef QPTR_KERNEL_IMAGE_IMPORTS_H_
#define QPTR_KERNEL_IMAGE_IMPORTS_H_

#include <cstdint>

#include "qptr/module.h"

namespace qptr::ir {

// CL_R and CL_SNORM_INT8. SPIR-V counts from zero instead.
inline constexpr uint32_t kFirstChannelOrder = 0x10B0, kFirstChannelType = 0x10D0;

// Clang 22 leaves read_imageh and get_image_channel_order as imports, and takes the result of
// OpImageQueryFormat for OpenCL's number. All become the instructions that were meant.
void MendImageImports(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_IMAGE_IMPORTS_H_
