#include "examples/host/dispatch.h"

#include <algorithm>
#include <cstddef>
#include <ranges>

#include "examples/host/status.h"

namespace qptr::host {

using Storage = Reflection::Storage;

void Dispatch::Bind(Descriptor descriptor, const Resource& resource) {
  resources_[{descriptor.set, descriptor.binding}] = resource;
}

void Dispatch::Bind(const Reflection::Place& place, const Buffer& buffer) {
  const bool is_uniform = place.storage == Storage::kUniformBuffer;
  // Checked pointers take all that is bound for the buffer, so that ends with its last word.
  const VkDeviceSize words = std::max<size_t>((buffer.bytes.size() + 3) / 4, 1);
  Bind(place.descriptor,
       {.type = is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .buffer = {.buffer = buffer.handle, .range = is_uniform ? VK_WHOLE_SIZE : 4 * words}});
}

void Dispatch::Write(const Reflection::Place& place, std::span<const uint8_t> bytes) {
  std::vector<uint8_t>* block = &push_constants_;
  if (place.storage != Storage::kPushConstant) {
    auto& [first_place, contents] = blocks_[{place.descriptor.set, place.descriptor.binding}];
    first_place = place;
    block = &contents;
  }
  block->resize(std::max(block->size(), (place.offset + bytes.size() + 3) / 4 * 4));
  std::ranges::copy(bytes, block->begin() + place.offset);
}

void Dispatch::WriteAddress(const Reflection::Place& place, const Buffer& buffer) {
  Write(place, {reinterpret_cast<const uint8_t*>(&buffer.address), sizeof buffer.address});
}

absl::Status Dispatch::Run(VkShaderModule shader, const std::string& entry_point,
                           const Extent& groups) {
  HOST_TRY(BindBlocks());
  HOST_TRY(CreateLayout());
  if (!resources_.empty()) HOST_TRY(CreateSets());
  const absl::StatusOr<VkPipeline> pipeline = CreatePipeline(shader, entry_point);
  HOST_TRY(pipeline.status());
  HOST_TRY(device_.Submit([&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, *pipeline);
    if (!sets_.empty()) {
      vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, sets_.size(),
                              sets_.data(), 0, nullptr);
    }
    vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, push_constants_.size(),
                       push_constants_.data());
    vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
  }));
  for (const auto& record : afterwards_) HOST_TRY(device_.Submit(record));
  return absl::OkStatus();
}

absl::Status Dispatch::BindBlocks() {
  for (const auto& [place, contents] : std::views::values(blocks_)) {
    const absl::StatusOr<Buffer> buffer = device_.NewBuffer(contents.size(), owner_);
    HOST_TRY(buffer.status());
    std::ranges::copy(contents, buffer->bytes.begin());
    Bind(place, *buffer);
  }
  return absl::OkStatus();
}

absl::Status Dispatch::CreateLayout() {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> bindings;
  for (const auto& [key, resource] : resources_) {
    const auto [set, binding] = key;
    if (set >= device_.limits().maxBoundDescriptorSets) {
      return Error("the device has no descriptor set ", set);
    }
    bindings.resize(set + 1);
    bindings[set].push_back({.binding = binding,
                             .descriptorType = resource.type,
                             .descriptorCount = 1,
                             .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT});
  }
  for (const std::vector<VkDescriptorSetLayoutBinding>& set : bindings) {
    const VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<uint32_t>(set.size()),
        .pBindings = set.data()};
    HOST_TRY_VULKAN(vkCreateDescriptorSetLayout, device_.handle(), &info, nullptr,
                    &set_layouts_.emplace_back());
    owner_.Own(device_.handle(), set_layouts_.back(), vkDestroyDescriptorSetLayout);
  }

  // Every device has this many, and the shader's block may end in padding.
  constexpr size_t kLeastPushBytes = 128;
  push_constants_.resize(std::max(push_constants_.size(), kLeastPushBytes));
  if (push_constants_.size() > device_.limits().maxPushConstantsSize) {
    return Error("the device takes no ", push_constants_.size(), " bytes of push constants");
  }
  const VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                     .size = static_cast<uint32_t>(push_constants_.size())};
  const VkPipelineLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = static_cast<uint32_t>(set_layouts_.size()),
      .pSetLayouts = set_layouts_.data(),
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &range};
  HOST_TRY_VULKAN(vkCreatePipelineLayout, device_.handle(), &info, nullptr, &layout_);
  owner_.Own(device_.handle(), layout_, vkDestroyPipelineLayout);
  return absl::OkStatus();
}

absl::Status Dispatch::CreateSets() {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const Resource& resource : std::views::values(resources_)) {
    sizes.push_back({.type = resource.type, .descriptorCount = 1});
  }
  const auto set_count = static_cast<uint32_t>(set_layouts_.size());
  const VkDescriptorPoolCreateInfo pool_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .maxSets = set_count,
      .poolSizeCount = static_cast<uint32_t>(sizes.size()),
      .pPoolSizes = sizes.data()};
  VkDescriptorPool pool = VK_NULL_HANDLE;
  HOST_TRY_VULKAN(vkCreateDescriptorPool, device_.handle(), &pool_info, nullptr, &pool);
  owner_.Own(device_.handle(), pool, vkDestroyDescriptorPool);

  const VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = pool,
                                            .descriptorSetCount = set_count,
                                            .pSetLayouts = set_layouts_.data()};
  sets_.resize(set_count);
  HOST_TRY_VULKAN(vkAllocateDescriptorSets, device_.handle(), &info, sets_.data());
  for (const auto& [key, resource] : resources_) {
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = sets_[key.first],
                                        .dstBinding = key.second,
                                        .descriptorCount = 1,
                                        .descriptorType = resource.type,
                                        .pImageInfo = &resource.image,
                                        .pBufferInfo = &resource.buffer,
                                        .pTexelBufferView = &resource.texels};
    vkUpdateDescriptorSets(device_.handle(), 1, &write, 0, nullptr);
  }
  return absl::OkStatus();
}

absl::StatusOr<VkPipeline> Dispatch::CreatePipeline(VkShaderModule shader,
                                                    const std::string& entry_point) {
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<uint32_t> values;
  for (const auto& [id, value] : constants_) {
    entries.push_back({.constantID = id,
                       .offset = static_cast<uint32_t>(values.size() * sizeof value),
                       .size = sizeof value});
    values.push_back(value);
  }
  const VkSpecializationInfo specialization = {
      .mapEntryCount = static_cast<uint32_t>(entries.size()),
      .pMapEntries = entries.data(),
      .dataSize = std::span(values).size_bytes(),
      .pData = values.data()};
  const VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader,
                .pName = entry_point.c_str(),
                .pSpecializationInfo = &specialization},
      .layout = layout_};
  VkPipeline pipeline = VK_NULL_HANDLE;
  HOST_TRY_VULKAN(vkCreateComputePipelines, device_.handle(), VK_NULL_HANDLE, 1, &info, nullptr,
                  &pipeline);
  owner_.Own(device_.handle(), pipeline, vkDestroyPipeline);
  return pipeline;
}

}  // namespace qptr::host
