#include "tests/support/device.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/vulkan_context.h"

namespace qptr::test {
namespace {

VkDescriptorType DescriptorType(BufferKind kind) {
  return kind == BufferKind::kUniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                      : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

class VulkanPipeline final : public ComputePipeline {
 public:
  explicit VulkanPipeline(std::shared_ptr<const VulkanContext> context)
      : context_(std::move(context)), device_(context_->device()), images_(device_) {}
  VulkanPipeline(const VulkanPipeline&) = delete;
  VulkanPipeline& operator=(const VulkanPipeline&) = delete;

  ~VulkanPipeline() override {
    vkDestroyCommandPool(device_, command_pool_, nullptr);
    vkDestroyPipeline(device_, pipeline_, nullptr);
    vkDestroyPipelineLayout(device_, layout_, nullptr);
    vkDestroyDescriptorPool(device_, descriptor_pool_, nullptr);
    vkDestroyDescriptorSetLayout(device_, set_layout_, nullptr);
    for (const MappedBuffer& buffer : buffers_) {
      vkDestroyBuffer(device_, buffer.handle, nullptr);
      vkFreeMemory(device_, buffer.memory, nullptr);
    }
  }

  absl::Status Create(std::span<const uint32_t> spirv, const Job& job,
                      std::span<const ImageBinding> images) {
    for (const Buffer& buffer : job.buffers) {
      if (absl::Status status = AddBuffer(buffer.contents.words.size()); !status.ok())
        return status;
    }
    if (absl::Status status = Fill(job); !status.ok()) return status;
    if (absl::Status status = CreateDescriptorSet(job, images); !status.ok()) return status;
    if (absl::Status status = Compile(spirv); !status.ok()) return status;
    return CreateCommandBuffer();
  }

  absl::Status Dispatch(GroupCounts groups) override {
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    QPTR_RETURN_IF_VULKAN_FAILS(vkResetCommandPool, device_, command_pool_, 0);
    QPTR_RETURN_IF_VULKAN_FAILS(vkBeginCommandBuffer, commands_, &begin);
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                            nullptr);
    vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       context_->limits().maxPushConstantsSize, push_constants_.data());
    vkCmdDispatch(commands_, groups[0], groups[1], groups[2]);
    QPTR_RETURN_IF_VULKAN_FAILS(vkEndCommandBuffer, commands_);

    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &commands_};
    QPTR_RETURN_IF_VULKAN_FAILS(vkQueueSubmit, context_->queue(), 1, &submit, VK_NULL_HANDLE);
    QPTR_RETURN_IF_VULKAN_FAILS(vkQueueWaitIdle, context_->queue());
    return absl::OkStatus();
  }

  Outcome ReadBuffers() const override {
    Outcome outcome = {.addresses = addresses_};
    for (const MappedBuffer& buffer : buffers_) {
      outcome.buffers.emplace_back(buffer.words.begin(), buffer.words.end());
    }
    return outcome;
  }

 private:
  struct MappedBuffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    std::span<uint32_t> words;
  };

  absl::Status AddBuffer(size_t word_count) {
    if (word_count == 0) {
      return absl::InvalidArgumentError(absl::StrCat("buffer ", buffers_.size(), " is empty"));
    }
    MappedBuffer& buffer = buffers_.emplace_back();
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = word_count * sizeof(uint32_t),
                                     .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                              VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    QPTR_RETURN_IF_VULKAN_FAILS(vkCreateBuffer, device_, &info, nullptr, &buffer.handle);

    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(device_, buffer.handle, &requirements);
    const VkMemoryAllocateFlagsInfo addressable = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    // All of lavapipe's memory is of type 0, and coherent with the host.
    const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                             .pNext = &addressable,
                                             .allocationSize = requirements.size,
                                             .memoryTypeIndex = 0};
    QPTR_RETURN_IF_VULKAN_FAILS(vkAllocateMemory, device_, &allocation, nullptr, &buffer.memory);
    QPTR_RETURN_IF_VULKAN_FAILS(vkBindBufferMemory, device_, buffer.handle, buffer.memory, 0);
    void* data = nullptr;
    QPTR_RETURN_IF_VULKAN_FAILS(vkMapMemory, device_, buffer.memory, 0, VK_WHOLE_SIZE, 0, &data);
    buffer.words = {static_cast<uint32_t*>(data), word_count};

    const VkBufferDeviceAddressInfo query = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                             .buffer = buffer.handle};
    addresses_.push_back(vkGetBufferDeviceAddress(device_, &query));
    return absl::OkStatus();
  }

  absl::Status Fill(const Job& job) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const absl::StatusOr<Words> words = job.buffers[i].contents.Resolve(addresses_);
      if (!words.ok()) return words.status();
      std::ranges::copy(*words, buffers_[i].words.begin());
    }
    absl::StatusOr<Words> words = job.push_constants.Resolve(addresses_);
    if (!words.ok()) return words.status();
    const size_t capacity = context_->limits().maxPushConstantsSize / sizeof(uint32_t);
    if (words->size() > capacity) {
      return absl::InvalidArgumentError(absl::StrCat("push constants hold ", capacity, " words"));
    }
    push_constants_ = *std::move(words);
    push_constants_.resize(capacity);
    return absl::OkStatus();
  }

  absl::Status CreateDescriptorSet(const Job& job, std::span<const ImageBinding> images) {
    const auto count = static_cast<uint32_t>(buffers_.size());
    std::vector<VkDescriptorSetLayoutBinding> bindings(count);
    for (uint32_t i = 0; i < count; ++i) {
      bindings[i] = {.binding = i,
                     .descriptorType = DescriptorType(job.buffers[i].kind),
                     .descriptorCount = 1,
                     .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    }
    if (absl::Status status = images_.Create(images, bindings); !status.ok()) return status;
    const VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<uint32_t>(bindings.size()),
        .pBindings = bindings.data()};
    QPTR_RETURN_IF_VULKAN_FAILS(vkCreateDescriptorSetLayout, device_, &layout, nullptr,
                                &set_layout_);

    std::vector<VkDescriptorPoolSize> sizes = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
    for (const VkDescriptorSetLayoutBinding& binding : bindings)
      sizes.push_back({binding.descriptorType, binding.descriptorCount});
    const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                             .pPoolSizes = sizes.data()};
    QPTR_RETURN_IF_VULKAN_FAILS(vkCreateDescriptorPool, device_, &pool, nullptr, &descriptor_pool_);
    const VkDescriptorSetAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = descriptor_pool_,
        .descriptorSetCount = 1,
        .pSetLayouts = &set_layout_};
    QPTR_RETURN_IF_VULKAN_FAILS(vkAllocateDescriptorSets, device_, &allocation, &set_);

    images_.WriteTo(set_);
    for (const VkDescriptorSetLayoutBinding& binding : std::span(bindings).first(count)) {
      const VkDescriptorBufferInfo whole = {.buffer = buffers_[binding.binding].handle,
                                            .range = VK_WHOLE_SIZE};
      const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          .dstSet = set_,
                                          .dstBinding = binding.binding,
                                          .descriptorCount = 1,
                                          .descriptorType = binding.descriptorType,
                                          .pBufferInfo = &whole};
      vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    return absl::OkStatus();
  }

  absl::Status Compile(std::span<const uint32_t> spirv) {
    const VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                       .size = context_->limits().maxPushConstantsSize};
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set_layout_,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &range};
    QPTR_RETURN_IF_VULKAN_FAILS(vkCreatePipelineLayout, device_, &layout, nullptr, &layout_);

    const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = spirv.size_bytes(),
                                           .pCode = spirv.data()};
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = &code,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = layout_};
    QPTR_RETURN_IF_VULKAN_FAILS(vkCreateComputePipelines, device_, VK_NULL_HANDLE, 1, &info,
                                nullptr, &pipeline_);
    return absl::OkStatus();
  }

  absl::Status CreateCommandBuffer() {
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    QPTR_RETURN_IF_VULKAN_FAILS(vkCreateCommandPool, device_, &pool, nullptr, &command_pool_);
    const VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = command_pool_,
        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1};
    QPTR_RETURN_IF_VULKAN_FAILS(vkAllocateCommandBuffers, device_, &allocation, &commands_);
    return absl::OkStatus();
  }

  std::shared_ptr<const VulkanContext> context_;
  VkDevice device_;
  Images images_;
  std::vector<MappedBuffer> buffers_;
  std::vector<uint64_t> addresses_;
  Words push_constants_;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace

absl::StatusOr<Device> Device::Open() {
  absl::StatusOr<std::shared_ptr<const VulkanContext>> context = VulkanContext::Open();
  if (!context.ok()) return context.status();
  return Device(*std::move(context));
}

absl::StatusOr<std::unique_ptr<ComputePipeline>> Device::CreatePipeline(
    std::span<const uint32_t> spirv, const Job& job, std::span<const ImageBinding> images) const {
  auto pipeline = std::make_unique<VulkanPipeline>(context_);
  if (absl::Status status = pipeline->Create(spirv, job, images); !status.ok()) return status;
  return pipeline;
}

absl::StatusOr<Outcome> Device::Run(std::span<const uint32_t> spirv, const Job& job,
                                    std::span<const ImageBinding> images) const {
  const absl::StatusOr<std::unique_ptr<ComputePipeline>> pipeline =
      CreatePipeline(spirv, job, images);
  if (!pipeline.ok()) return pipeline.status();
  if (absl::Status status = (*pipeline)->Dispatch(job.groups); !status.ok()) return status;
  return (*pipeline)->ReadBuffers();
}

}  // namespace qptr::test
