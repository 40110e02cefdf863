#include "tests/support/images.h"

#include "tests/support/vulkan_context.h"

namespace qptr::test {

Images::~Images() {
  for (const Descriptor& descriptor : descriptors_) {
    vkDestroySampler(device_, descriptor.info.sampler, nullptr);
    vkDestroyImageView(device_, descriptor.info.imageView, nullptr);
    vkDestroyImage(device_, descriptor.image, nullptr);
    vkFreeMemory(device_, descriptor.memory, nullptr);
  }
}

absl::Status Images::Create(std::span<const ImageBinding> bindings,
                            std::vector<VkDescriptorSetLayoutBinding>& layout) {
  for (const auto& [kind, rows] : bindings) {
    const bool is_texture = kind == ImageBinding::kFloatTexture;
    const bool is_image = is_texture || kind == ImageBinding::kUintStorageImage;
    const VkDescriptorType type = is_texture ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE
                                  : is_image ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                                             : VK_DESCRIPTOR_TYPE_SAMPLER;
    const auto binding = static_cast<uint32_t>(layout.size());
    layout.push_back({.binding = binding,
                      .descriptorType = type,
                      .descriptorCount = static_cast<uint32_t>(rows.size()),
                      .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT});
    for (uint32_t element = 0; element < rows.size(); ++element) {
      Descriptor& made = descriptors_.emplace_back(Descriptor{binding, element, type});
      absl::Status status =
          is_image ? CreateImage(is_texture ? VK_FORMAT_R32_SFLOAT : VK_FORMAT_R32_UINT,
                                 rows[element], made)
                   : CreateSampler(kind == ImageBinding::kClampingSampler
                                       ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE
                                       : VK_SAMPLER_ADDRESS_MODE_REPEAT,
                                   made);
      if (!status.ok()) return status;
    }
  }
  return absl::OkStatus();
}

absl::Status Images::CreateSampler(VkSamplerAddressMode mode, Descriptor& descriptor) {
  const VkSamplerCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .addressModeU = mode, .addressModeV = mode};
  QPTR_RETURN_IF_VULKAN_FAILS(vkCreateSampler, device_, &info, nullptr, &descriptor.info.sampler);
  return absl::OkStatus();
}

absl::Status Images::CreateImage(VkFormat format, const Words& row, Descriptor& descriptor) {
  const VkExtent3D extent = {static_cast<uint32_t>(row.size()), 1, 1};
  const VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  .imageType = VK_IMAGE_TYPE_2D,
                                  .format = format,
                                  .extent = extent,
                                  .mipLevels = 1,
                                  .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                  .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                           VK_IMAGE_USAGE_HOST_TRANSFER_BIT};
  QPTR_RETURN_IF_VULKAN_FAILS(vkCreateImage, device_, &info, nullptr, &descriptor.image);
  VkMemoryRequirements needed;
  vkGetImageMemoryRequirements(device_, descriptor.image, &needed);
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needed.size};
  QPTR_RETURN_IF_VULKAN_FAILS(vkAllocateMemory, device_, &allocation, nullptr, &descriptor.memory);
  QPTR_RETURN_IF_VULKAN_FAILS(vkBindImageMemory, device_, descriptor.image, descriptor.memory, 0);

  const VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkHostImageLayoutTransitionInfo transition = {
      .sType = VK_STRUCTURE_TYPE_HOST_IMAGE_LAYOUT_TRANSITION_INFO,
      .image = descriptor.image,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .subresourceRange = all};
  QPTR_RETURN_IF_VULKAN_FAILS(vkTransitionImageLayout, device_, 1, &transition);
  const VkMemoryToImageCopy region = {.sType = VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY,
                                      .pHostPointer = row.data(),
                                      .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                      .imageExtent = extent};
  const VkCopyMemoryToImageInfo copy = {.sType = VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO,
                                        .dstImage = descriptor.image,
                                        .dstImageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .regionCount = 1,
                                        .pRegions = &region};
  QPTR_RETURN_IF_VULKAN_FAILS(vkCopyMemoryToImage, device_, &copy);

  const VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                      .image = descriptor.image,
                                      .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                      .format = format,
                                      .subresourceRange = all};
  QPTR_RETURN_IF_VULKAN_FAILS(vkCreateImageView, device_, &view, nullptr,
                              &descriptor.info.imageView);
  return absl::OkStatus();
}

void Images::WriteTo(VkDescriptorSet set) const {
  std::vector<VkWriteDescriptorSet> writes;
  writes.reserve(descriptors_.size());
  for (const Descriptor& descriptor : descriptors_) {
    writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                      .dstSet = set,
                      .dstBinding = descriptor.binding,
                      .dstArrayElement = descriptor.element,
                      .descriptorCount = 1,
                      .descriptorType = descriptor.type,
                      .pImageInfo = &descriptor.info});
  }
  vkUpdateDescriptorSets(device_, static_cast<uint32_t>(writes.size()), writes.data(), 0, nullptr);
}

}  // namespace qptr::test
