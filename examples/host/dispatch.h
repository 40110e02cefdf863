// Gathers the descriptors and constants of one dispatch, and then runs it.

#ifndef QPTR_EXAMPLES_HOST_DISPATCH_H_
#define QPTR_EXAMPLES_HOST_DISPATCH_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "examples/host/device.h"
#include "qptr/qptr.h"
#include "vulkan/vulkan_core.h"

namespace qptr::host {

using Extent = std::array<uint32_t, 3>;

// What is bound to a descriptor. The type says which of the other fields counts.
struct Resource {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorBufferInfo buffer = {};
  VkDescriptorImageInfo image = {};
  VkBufferView texels = VK_NULL_HANDLE;
};

class Dispatch {
 public:
  explicit Dispatch(const Device& device) : device_(device) {}

  void Bind(Descriptor descriptor, const Resource& resource);
  void Bind(const Reflection::Place& place, const Buffer& buffer);
  // Puts bytes among the push constants, or in a buffer that holds only such bytes.
  void Write(const Reflection::Place& place, std::span<const uint8_t> bytes);
  void WriteAddress(const Reflection::Place& place, const Buffer& buffer);
  void Specialize(uint32_t id, uint32_t value) { constants_[id] = value; }

  // Commands to run when the kernel has ended.
  void Afterwards(std::function<void(VkCommandBuffer)> record) {
    afterwards_.push_back(std::move(record));
  }

  // Call it once. It waits for the end.
  absl::Status Run(VkShaderModule shader, const std::string& entry_point, const Extent& groups);

  // For objects that must last until then.
  Owner& owner() { return owner_; }

 private:
  using Key = std::pair<uint32_t, uint32_t>;  // A set and a binding.

  absl::Status BindBlocks();
  absl::Status CreateLayout();
  absl::Status CreateSets();
  absl::StatusOr<VkPipeline> CreatePipeline(VkShaderModule shader, const std::string& entry_point);

  const Device& device_;
  Owner owner_;
  std::map<Key, Resource> resources_;
  std::map<Key, std::pair<Reflection::Place, std::vector<uint8_t>>> blocks_;
  std::vector<uint8_t> push_constants_;
  std::map<uint32_t, uint32_t> constants_;
  std::vector<std::function<void(VkCommandBuffer)>> afterwards_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  std::vector<VkDescriptorSet> sets_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
};

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_DISPATCH_H_
