#include "tests/support/vulkan_context.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"

// Lavapipe leaks a little for each shader. LeakSanitizer looks this function up by its name.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:libLLVM.so"; }

namespace qptr::test {

absl::Status VulkanError(std::string_view function, VkResult result) {
  return absl::InternalError(absl::StrCat(function, " returned VkResult ", result));
}

absl::StatusOr<std::shared_ptr<const VulkanContext>> VulkanContext::Open() {
  auto context = std::make_shared<VulkanContext>();
  if (absl::Status status = context->CreateInstance(); !status.ok()) return status;
  if (absl::Status status = context->CreateDevice(); !status.ok()) return status;
  return context;
}

VulkanContext::~VulkanContext() {
  vkDestroyDevice(device_, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

absl::Status VulkanContext::CreateInstance() {
  const absl::StatusOr<std::filesystem::path> manifest = Runfile(QPTR_LAVAPIPE_MANIFEST);
  if (!manifest.ok()) return manifest.status();
  // Keeps the machine's own drivers, layers and cached shaders out of the results.
  setenv("VK_DRIVER_FILES", manifest->c_str(), 1);
  setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);

  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_4};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  QPTR_RETURN_IF_VULKAN_FAILS(vkCreateInstance, &info, nullptr, &instance_);
  // Keeps the driver loaded, or what its globals hold would count as leaked.
  dlopen("libvulkan_lvp.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  return absl::OkStatus();
}

absl::Status VulkanContext::CreateDevice() {
  uint32_t count = 1;
  VkPhysicalDevice lavapipe = VK_NULL_HANDLE;
  QPTR_RETURN_IF_VULKAN_FAILS(vkEnumeratePhysicalDevices, instance_, &count, &lavapipe);
  if (count == 0) return absl::NotFoundError("lavapipe offers no device");
  vkGetPhysicalDeviceProperties(lavapipe, &properties_);

  static constexpr std::array kExtensions = {
      VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
      VK_KHR_SHADER_UNTYPED_POINTERS_EXTENSION_NAME,
      VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME,
  };
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderUntypedPointersFeaturesKHR untyped_pointers = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR,
      .pNext = &atomic_float};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR workgroup_layout = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
      .pNext = &untyped_pointers};
  VkPhysicalDeviceVulkan14Features vulkan14 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES, .pNext = &workgroup_layout};
  VkPhysicalDeviceVulkan13Features vulkan13 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = &vulkan14};
  VkPhysicalDeviceVulkan12Features vulkan12 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &vulkan13};
  VkPhysicalDeviceVulkan11Features vulkan11 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &vulkan12};
  VkPhysicalDeviceFeatures2 supported = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                         .pNext = &vulkan11};
  vkGetPhysicalDeviceFeatures2(lavapipe, &supported);
  // Enable all that is supported but bounds checks, which would excuse stray accesses.
  supported.features.robustBufferAccess = VK_FALSE;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &supported,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = kExtensions.size(),
                                   .ppEnabledExtensionNames = kExtensions.data()};
  QPTR_RETURN_IF_VULKAN_FAILS(vkCreateDevice, lavapipe, &info, nullptr, &device_);
  vkGetDeviceQueue(device_, 0, 0, &queue_);
  return absl::OkStatus();
}

}  // namespace qptr::test
