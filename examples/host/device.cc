#include "examples/host/device.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "examples/host/device_features.h"
#include "examples/host/status.h"

namespace qptr::host {

Owner::~Owner() {
  for (const std::function<void()>& destroy : std::views::reverse(destroyers_)) destroy();
}

absl::StatusOr<std::unique_ptr<Device>> Device::Open(std::span<const uint32_t> module) {
  auto device = std::make_unique<Device>();
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_4};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  HOST_TRY_VULKAN(vkCreateInstance, &info, nullptr, &instance);
  device->owner_.Defer([=] { vkDestroyInstance(instance, nullptr); });

  uint32_t count = 0;
  HOST_TRY_VULKAN(vkEnumeratePhysicalDevices, instance, &count, nullptr);
  std::vector<VkPhysicalDevice> candidates(count);
  HOST_TRY_VULKAN(vkEnumeratePhysicalDevices, instance, &count, candidates.data());
  absl::Status status = Error("there is no Vulkan device");
  for (VkPhysicalDevice candidate : candidates) {
    status = device->Connect(candidate, module);
    if (status.ok()) return device;
  }
  return status;
}

absl::Status Device::Connect(VkPhysicalDevice physical, std::span<const uint32_t> module) {
  vkGetPhysicalDeviceProperties(physical, &properties_);
  vkGetPhysicalDeviceMemoryProperties(physical, &memory_);
  if (properties_.apiVersion < VK_API_VERSION_1_2) return Error("the device lacks Vulkan 1.2");
  VkPhysicalDeviceSubgroupProperties subgroups = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 query = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &subgroups};
  vkGetPhysicalDeviceProperties2(physical, &query);
  subgroup_size_ = subgroups.subgroupSize;

  DeviceFeatures features(physical, properties_.apiVersion);
  HOST_TRY(features.AddNeedsOf(module));
  has_addresses_ = features.has_addresses();

  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  const auto family = std::ranges::find_if(families, [](const VkQueueFamilyProperties& each) {
    return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
  });
  if (family == families.end()) return Error("the device has no compute queue");
  queue_family_ = family - families.begin();

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = queue_family_,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = features.chain(),
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(features.extensions().size()),
      .ppEnabledExtensionNames = features.extensions().data()};
  HOST_TRY_VULKAN(vkCreateDevice, physical, &info, nullptr, &device_);
  owner_.Defer([device = device_] { vkDestroyDevice(device, nullptr); });
  vkGetDeviceQueue(device_, queue_family_, 0, &queue_);
  return absl::OkStatus();
}

absl::StatusOr<VkDeviceMemory> Device::Allocate(const VkMemoryRequirements& requirements,
                                                VkMemoryPropertyFlags properties,
                                                Owner& owner) const {
  for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
    if ((requirements.memoryTypeBits >> type & 1) == 0 ||
        (memory_.memoryTypes[type].propertyFlags & properties) != properties) {
      continue;
    }
    const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .pNext = has_addresses_ ? &flags : nullptr,
                                       .allocationSize = requirements.size,
                                       .memoryTypeIndex = type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    HOST_TRY_VULKAN(vkAllocateMemory, device_, &info, nullptr, &memory);
    owner.Own(device_, memory, vkFreeMemory);
    return memory;
  }
  return Error("the device has no memory of the kind that is needed");
}

absl::StatusOr<Buffer> Device::NewBuffer(size_t size, Owner& owner) const {
  if (size > limits().maxStorageBufferRange) {
    return Error("the device takes no buffer of ", size, " bytes");
  }
  // A shader reaches narrow values through whole words, and a uniform buffer through four of them.
  const size_t padded = (std::max<size_t>(size, 1) + 15) / 16 * 16;
  VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = padded,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (has_addresses_) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  Buffer buffer;
  HOST_TRY_VULKAN(vkCreateBuffer, device_, &info, nullptr, &buffer.handle);
  owner.Own(device_, buffer.handle, vkDestroyBuffer);

  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(device_, buffer.handle, &requirements);
  const absl::StatusOr<VkDeviceMemory> memory =
      Allocate(requirements,
               VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, owner);
  HOST_TRY(memory.status());
  HOST_TRY_VULKAN(vkBindBufferMemory, device_, buffer.handle, *memory, 0);
  void* mapped = nullptr;
  HOST_TRY_VULKAN(vkMapMemory, device_, *memory, 0, VK_WHOLE_SIZE, 0, &mapped);
  std::memset(mapped, 0, padded);
  buffer.bytes = {static_cast<uint8_t*>(mapped), size};
  if (has_addresses_) {
    const VkBufferDeviceAddressInfo query = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                             .buffer = buffer.handle};
    buffer.address = vkGetBufferDeviceAddress(device_, &query);
  }
  return buffer;
}

absl::Status Device::Submit(absl::FunctionRef<void(VkCommandBuffer)> record) const {
  Owner owner;
  const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                             .queueFamilyIndex = queue_family_};
  VkCommandPool pool = VK_NULL_HANDLE;
  HOST_TRY_VULKAN(vkCreateCommandPool, device_, &pool_info, nullptr, &pool);
  owner.Own(device_, pool, vkDestroyCommandPool);
  const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = pool,
                                            .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  HOST_TRY_VULKAN(vkAllocateCommandBuffers, device_, &info, &commands);

  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  HOST_TRY_VULKAN(vkBeginCommandBuffer, commands, &begin);
  record(commands);
  const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_HOST_READ_BIT |
                                                    VK_ACCESS_MEMORY_READ_BIT |
                                                    VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
  HOST_TRY_VULKAN(vkEndCommandBuffer, commands);

  const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
  HOST_TRY_VULKAN(vkQueueSubmit, queue_, 1, &submit, VK_NULL_HANDLE);
  HOST_TRY_VULKAN(vkQueueWaitIdle, queue_);
  return absl::OkStatus();
}

}  // namespace qptr::host
