// One of a Kernel's image instructions in Vulkan's form, for a known image and sampler. Internal.

#ifndef QPTR_KERNEL_IMAGE_ACCESS_H_
#define QPTR_KERNEL_IMAGE_ACCESS_H_

#include <optional>

#include "kernel/image_sources.h"
#include "qptr/builder.h"

namespace qptr::ir {

// Each of these has the image, or the sampled image, as its first operand.
bool IsImageUse(Op op);
// What the instruction reads or writes. A query has none.
std::optional<Texels> TexelsOf(const Module& module, const Instruction& use);
// Whether Vulkan can do `use` with its operands on an image of this type.
bool CanConvert(const Module& module, const Instruction& use, const Instruction& image_type);
// Vulkan has unnormalized coordinates only for plain 1D and 2D images.
bool NeedsNormalizedSampler(const ImageSource& image);

// Gives the result, if there is one. `sampler` is null unless the instruction samples.
Id EmitImageUse(Builder& builder, ImageSources& sources, const Instruction& use, ImageSource& image,
                ImageSource* sampler);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_IMAGE_ACCESS_H_
