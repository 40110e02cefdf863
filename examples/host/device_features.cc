#include "examples/host/device_features.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "examples/host/status.h"
#include "spirv/unified1/spirv.hpp11"

namespace qptr::host {
namespace {

struct Need {
  spv::Capability capability;
  std::string_view name;
  VkBool32& (*feature)(CoreFeatures&);
};

#define NEEDS(capability, field)                                 \
  Need {                                                         \
    spv::Capability::capability, #capability,                    \
        [](CoreFeatures& all) -> VkBool32& { return all.field; } \
  }
constexpr Need kNeeds[] = {
    NEEDS(Int8, v12.shaderInt8),
    NEEDS(Int16, head.features.shaderInt16),
    NEEDS(Int64, head.features.shaderInt64),
    NEEDS(Float16, v12.shaderFloat16),
    NEEDS(Float64, head.features.shaderFloat64),
    NEEDS(Int64Atomics, v12.shaderBufferInt64Atomics),
    NEEDS(StorageBuffer8BitAccess, v12.storageBuffer8BitAccess),
    NEEDS(UniformAndStorageBuffer8BitAccess, v12.uniformAndStorageBuffer8BitAccess),
    NEEDS(StoragePushConstant8, v12.storagePushConstant8),
    NEEDS(StorageBuffer16BitAccess, v11.storageBuffer16BitAccess),
    NEEDS(UniformAndStorageBuffer16BitAccess, v11.uniformAndStorageBuffer16BitAccess),
    NEEDS(StoragePushConstant16, v11.storagePushConstant16),
    NEEDS(VariablePointersStorageBuffer, v11.variablePointersStorageBuffer),
    NEEDS(VariablePointers, v11.variablePointersStorageBuffer),
    NEEDS(VariablePointers, v11.variablePointers),
    NEEDS(PhysicalStorageBufferAddresses, v12.bufferDeviceAddress),
    NEEDS(VulkanMemoryModel, v12.vulkanMemoryModel),
    NEEDS(VulkanMemoryModelDeviceScope, v12.vulkanMemoryModelDeviceScope),
    NEEDS(StorageImageReadWithoutFormat, head.features.shaderStorageImageReadWithoutFormat),
    NEEDS(StorageImageWriteWithoutFormat, head.features.shaderStorageImageWriteWithoutFormat),
    NEEDS(DotProduct, v13.shaderIntegerDotProduct),
};
#undef NEEDS

struct Extension {
  std::string_view spirv_name;
  const char* name;
  VkStructureType features;
};

constexpr Extension kExtensions[] = {
    {"SPV_EXT_shader_atomic_float_add", VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT},
    {"SPV_EXT_shader_atomic_float_min_max", VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT},
    {"SPV_EXT_shader_atomic_float_min_max", VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT},
    {"SPV_KHR_expect_assume", VK_KHR_SHADER_EXPECT_ASSUME_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES},
    {"SPV_KHR_float_controls2", VK_KHR_SHADER_FLOAT_CONTROLS_2_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES},
    {"SPV_KHR_maximal_reconvergence", VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR},
    {"SPV_KHR_subgroup_rotate", VK_KHR_SHADER_SUBGROUP_ROTATE_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES},
    {"SPV_KHR_untyped_pointers", VK_KHR_SHADER_UNTYPED_POINTERS_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR},
    {"SPV_KHR_workgroup_memory_explicit_layout",
     VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR},
};

}  // namespace

CoreFeatures::CoreFeatures(uint32_t api_version) {
  head.pNext = &v11;
  v11.pNext = &v12;
  if (api_version >= VK_API_VERSION_1_3) v12.pNext = &v13;
}

DeviceFeatures::DeviceFeatures(VkPhysicalDevice device, uint32_t api_version)
    : device_(device), offered_(api_version), enabled_(api_version) {
  vkGetPhysicalDeviceFeatures2(device, &offered_.head);
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
  offered_extensions_.resize(count);
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, offered_extensions_.data());

  // No capability shows whether a module needs these.
  enabled_.v12.scalarBlockLayout = offered_.v12.scalarBlockLayout;
  enabled_.v12.uniformBufferStandardLayout = offered_.v12.uniformBufferStandardLayout;
  enabled_.v12.shaderSharedInt64Atomics = offered_.v12.shaderSharedInt64Atomics;
  enabled_.v12.shaderSubgroupExtendedTypes = offered_.v12.shaderSubgroupExtendedTypes;
  enabled_.v12.subgroupBroadcastDynamicId = offered_.v12.subgroupBroadcastDynamicId;
  enabled_.v13.maintenance4 = offered_.v13.maintenance4;
  enabled_.v13.shaderZeroInitializeWorkgroupMemory =
      offered_.v13.shaderZeroInitializeWorkgroupMemory;
  if (Offers(VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME)) {
    extensions_.push_back(VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME);
  }
}

absl::Status DeviceFeatures::AddNeedsOf(std::span<const uint32_t> module) {
  constexpr size_t kHeaderWords = 5;
  if (module.size() < kHeaderWords || module[0] != spv::MagicNumber) {
    return Error("the shader is no SPIR-V module in this machine's byte order");
  }
  // Capabilities and extensions come first.
  for (std::span rest = module.subspan(kHeaderWords); !rest.empty();) {
    const size_t length = rest[0] >> spv::WordCountShift;
    const auto op = static_cast<spv::Op>(rest[0] & spv::OpCodeMask);
    if (length < 2 || length > rest.size()) break;
    if (op == spv::Op::OpCapability) {
      HOST_TRY(AddCapability(rest[1]));
    } else if (op == spv::Op::OpExtension) {
      const std::string_view padded(reinterpret_cast<const char*>(&rest[1]), (length - 1) * 4);
      HOST_TRY(AddExtension(padded.substr(0, padded.find('\0'))));
    } else {
      break;
    }
    rest = rest.subspan(length);
  }
  return absl::OkStatus();
}

absl::Status DeviceFeatures::AddCapability(uint32_t capability) {
  for (const Need& need : kNeeds) {
    if (static_cast<uint32_t>(need.capability) != capability) continue;
    if (need.feature(offered_) == VK_FALSE) return Error("the device lacks ", need.name);
    need.feature(enabled_) = VK_TRUE;
  }
  return absl::OkStatus();
}

absl::Status DeviceFeatures::AddExtension(std::string_view spirv_name) {
  for (const Extension& extension : kExtensions) {
    const std::string_view name = extension.name;
    if (extension.spirv_name != spirv_name || std::ranges::count(extensions_, name) != 0) continue;
    if (!Offers(name)) return Error("the device lacks ", name);
    extensions_.push_back(extension.name);
    // Enables as much of the extension as the device has.
    ExtensionFeatures& features =
        extension_features_.emplace_back(ExtensionFeatures{extension.features});
    VkPhysicalDeviceFeatures2 query = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                       .pNext = &features};
    vkGetPhysicalDeviceFeatures2(device_, &query);
    features.next = std::exchange(enabled_.head.pNext, &features);
  }
  return absl::OkStatus();
}

bool DeviceFeatures::Offers(std::string_view extension) const {
  return std::ranges::any_of(offered_extensions_, [&](const VkExtensionProperties& offered) {
    return extension == offered.extensionName;
  });
}

}  // namespace qptr::host
