// Turns OpenCL's images and samplers into Vulkan's. Internal.

#ifndef QPTR_KERNEL_IMAGES_H_
#define QPTR_KERNEL_IMAGES_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Needs loosened pointers. Leaves kernel parameters of Vulkan's types, followed by those of
// image_parameters.h, and literal samplers that are bound and reflected.
//
// A Vulkan image's type says what its texels are, so one function could not take all the images
// that OpenCL lets it. What flows is therefore a number, and each use picks among the arguments
// that may reach it. Mostly that is one, and the number goes.
Diagnostics ConvertImages(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_IMAGES_H_
