// A Vulkan device, and memory that both it and the host see.

#ifndef QPTR_EXAMPLES_HOST_DEVICE_H_
#define QPTR_EXAMPLES_HOST_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "vulkan/vulkan_core.h"

namespace qptr::host {

// Owns Vulkan objects, and destroys them last to first.
class Owner {
 public:
  Owner() = default;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner();

  void Defer(std::function<void()> destroy) { destroyers_.push_back(std::move(destroy)); }

  template <typename Handle>
  void Own(VkDevice device, Handle handle,
           void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    Defer([=] { destroy(device, handle, nullptr); });
  }

 private:
  std::vector<std::function<void()>> destroyers_;
};

// It lives as long as the Owner that it was made with.
struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  std::span<uint8_t> bytes;
  uint64_t address = 0;  // If the module uses addresses.
};

class Device {
 public:
  // Takes the first device with Vulkan 1.2 that has what `module` needs. The loader's
  // VK_DRIVER_FILES narrows the choice.
  static absl::StatusOr<std::unique_ptr<Device>> Open(std::span<const uint32_t> module);

  VkDevice handle() const { return device_; }
  const VkPhysicalDeviceLimits& limits() const { return properties_.limits; }
  uint32_t subgroup_size() const { return subgroup_size_; }

  // Filled with zeros.
  absl::StatusOr<Buffer> NewBuffer(size_t size, Owner& owner) const;
  absl::StatusOr<VkDeviceMemory> Allocate(const VkMemoryRequirements& requirements,
                                          VkMemoryPropertyFlags properties, Owner& owner) const;

  // Runs what `record` records, and waits until the host can see its writes.
  absl::Status Submit(absl::FunctionRef<void(VkCommandBuffer)> record) const;

 private:
  absl::Status Connect(VkPhysicalDevice physical, std::span<const uint32_t> module);

  Owner owner_;
  VkPhysicalDeviceProperties properties_ = {};
  VkPhysicalDeviceMemoryProperties memory_ = {};
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  uint32_t queue_family_ = 0;
  uint32_t subgroup_size_ = 0;
  bool has_addresses_ = false;
};

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_DEVICE_H_
