// Images and samplers for the test device.

#ifndef QPTR_TESTS_SUPPORT_IMAGES_H_
#define QPTR_TESTS_SUPPORT_IMAGES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "tests/support/words.h"
#include "vulkan/vulkan_core.h"

namespace qptr::test {

// One binding. An image is two-dimensional, with one row of 32-bit texels. A sampler takes the
// nearest texel.
struct ImageBinding {
  enum Kind : uint8_t { kFloatTexture, kUintStorageImage, kClampingSampler, kRepeatingSampler };

  Kind kind = kFloatTexture;
  std::vector<Words> rows = {{}};  // For each element of the descriptor array.
};

// The objects behind some bindings. Internal to tests/support.
class Images {
 public:
  explicit Images(VkDevice device) : device_(device) {}
  Images(const Images&) = delete;
  Images& operator=(const Images&) = delete;
  ~Images();

  // Adds each of `bindings` to `layout`, with the next number.
  absl::Status Create(std::span<const ImageBinding> bindings,
                      std::vector<VkDescriptorSetLayoutBinding>& layout);
  void WriteTo(VkDescriptorSet set) const;

 private:
  struct Descriptor {
    uint32_t binding = 0;
    uint32_t element = 0;
    VkDescriptorType type = {};
    VkDescriptorImageInfo info = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkImage image = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
  };

  absl::Status CreateSampler(VkSamplerAddressMode mode, Descriptor& descriptor);
  absl::Status CreateImage(VkFormat format, const Words& row, Descriptor& descriptor);

  VkDevice device_;
  std::vector<Descriptor> descriptors_;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_IMAGES_H_
