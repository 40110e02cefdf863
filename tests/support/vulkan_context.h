#ifndef QPTR_TESTS_SUPPORT_VULKAN_CONTEXT_H_
#define QPTR_TESTS_SUPPORT_VULKAN_CONTEXT_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "vulkan/vulkan_core.h"

// Internal to tests/support.

// Returns an error from the enclosing function if a Vulkan call fails.
#define QPTR_RETURN_IF_VULKAN_FAILS(function, ...)                                 \
  do {                                                                             \
    if (const VkResult vulkan_result = function(__VA_ARGS__); vulkan_result < 0) { \
      return ::qptr::test::VulkanError(#function, vulkan_result);                  \
    }                                                                              \
  } while (false)

namespace qptr::test {

absl::Status VulkanError(std::string_view function, VkResult result);

// Lavapipe's logical device, with its shader features enabled.
class VulkanContext {
 public:
  static absl::StatusOr<std::shared_ptr<const VulkanContext>> Open();

  VulkanContext() = default;
  VulkanContext(const VulkanContext&) = delete;
  VulkanContext& operator=(const VulkanContext&) = delete;
  ~VulkanContext();

  VkDevice device() const { return device_; }
  VkQueue queue() const { return queue_; }
  const VkPhysicalDeviceLimits& limits() const { return properties_.limits; }

 private:
  absl::Status CreateInstance();
  absl::Status CreateDevice();

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties_ = {};
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_VULKAN_CONTEXT_H_
