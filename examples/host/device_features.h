// The features and extensions that a device must enable for a module.

#ifndef QPTR_EXAMPLES_HOST_DEVICE_FEATURES_H_
#define QPTR_EXAMPLES_HOST_DEVICE_FEATURES_H_

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "vulkan/vulkan_core.h"

namespace qptr::host {

// Vulkan's own features, as one chain.
struct CoreFeatures {
  explicit CoreFeatures(uint32_t api_version);
  CoreFeatures(const CoreFeatures&) = delete;
  CoreFeatures& operator=(const CoreFeatures&) = delete;

  VkPhysicalDeviceFeatures2 head = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
};

class DeviceFeatures {
 public:
  DeviceFeatures(VkPhysicalDevice device, uint32_t api_version);

  // Adds what the module declares, or names the first of it that the device lacks.
  absl::Status AddNeedsOf(std::span<const uint32_t> module);

  // For VkDeviceCreateInfo.
  const void* chain() const { return &enabled_.head; }
  const std::vector<const char*>& extensions() const { return extensions_; }

  bool has_addresses() const { return enabled_.v12.bufferDeviceAddress != VK_FALSE; }

 private:
  // Room for any extension's features, which are all flags.
  struct ExtensionFeatures {
    VkStructureType type;
    void* next = nullptr;
    std::array<VkBool32, 32> flags = {};
  };

  absl::Status AddCapability(uint32_t capability);
  absl::Status AddExtension(std::string_view spirv_name);
  bool Offers(std::string_view extension) const;

  VkPhysicalDevice device_;
  CoreFeatures offered_, enabled_;
  std::vector<VkExtensionProperties> offered_extensions_;
  std::vector<const char*> extensions_;
  std::deque<ExtensionFeatures> extension_features_;
};

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_DEVICE_FEATURES_H_
