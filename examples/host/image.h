// OpenCL's images and samplers, made of Vulkan's.

#ifndef QPTR_EXAMPLES_HOST_IMAGE_H_
#define QPTR_EXAMPLES_HOST_IMAGE_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "examples/host/device.h"
#include "examples/host/dispatch.h"
#include "examples/host/numbers.h"
#include "qptr/qptr.h"
#include "vulkan/vulkan_core.h"

namespace qptr::host {

// Its texels lie in a buffer, with no gaps. They are copied for each launch, and back after it.
struct Image {
  static bool IsForm(std::string_view word);
  // The words are as in "2d", "4x2" and "rgba".
  static absl::StatusOr<Image> Parse(std::string_view form, std::string_view size,
                                     std::string_view channels, NumberType type, Buffer texels);

  Buffer texels;
  VkImageViewType view_type = VK_IMAGE_VIEW_TYPE_2D;
  bool is_buffer = false;
  Extent extent = {1, 1, 1};
  uint32_t layers = 1;
  VkFormat format = VK_FORMAT_UNDEFINED;
  uint32_t channel_order = 0, channel_data_type = 0;  // OpenCL's CL_ constants.
};

struct Sampler {
  // From a list such as "normalized,repeat,linear".
  static absl::StatusOr<Sampler> Parse(std::string_view list);

  uint32_t mask = 0;  // OpenCL C's CLK_ bits.
};

absl::Status SetImage(const Device& device, const Reflection::Argument& wanted, const Image& image,
                      Dispatch& dispatch);
absl::Status SetSampler(const Device& device, const Reflection::Argument& wanted, Sampler sampler,
                        Dispatch& dispatch);
absl::Status BindSampler(const Device& device, Descriptor descriptor, Sampler sampler,
                         Dispatch& dispatch);

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_IMAGE_H_
