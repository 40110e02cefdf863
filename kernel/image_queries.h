// What LLVM's back end makes of the queries for an image's channels. Internal.

#ifndef QPTR_KERNEL_IMAGE_QUERIES_H_
#define QPTR_KERNEL_IMAGE_QUERIES_H_

#include <cstdint>

#include "qptr/module.h"

namespace qptr::ir {

// CL_R and CL_SNORM_INT8. SPIR-V counts from zero instead.
inline constexpr uint32_t kFirstChannelOrder = 0x10B0, kFirstChannelType = 0x10D0;

// Clang 22 leaves get_image_channel_order as an import, and takes the result of OpImageQueryFormat
// for OpenCL's number. Both become SPIR-V's query and an addition.
void MendChannelQueries(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_IMAGE_QUERIES_H_
