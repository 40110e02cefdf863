// A converted module on a device. This is where the reflection is put to use.

#ifndef QPTR_EXAMPLES_HOST_PROGRAM_H_
#define QPTR_EXAMPLES_HOST_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "examples/host/device.h"
#include "examples/host/dispatch.h"
#include "examples/host/image.h"
#include "qptr/qptr.h"
#include "vulkan/vulkan_core.h"

namespace qptr::host {

using Value = std::vector<uint8_t>;

struct LocalMemory {
  uint32_t bytes = 0;
};

using Argument = std::variant<Buffer, Value, LocalMemory, Image, Sampler>;

// The invocations of a launch, as OpenCL counts them.
struct Range {
  uint32_t dimensions = 1;
  std::optional<Extent> global = {};  // By default one workgroup.
  std::optional<Extent> local = {};   // By default what the kernel requires, or else 1.
  Extent offset = {0, 0, 0};
};

// What a launch did, besides writing to its buffers.
struct Outcome {
  std::optional<Reflection::Trap> trap;
  std::string printed;
};

class Program {
 public:
  static absl::StatusOr<std::unique_ptr<Program>> Load(std::span<const uint32_t> module,
                                                       Reflection reflection);

  // The buffer lasts as long as the program, and so do the program-scope variables.
  absl::StatusOr<Buffer> NewBuffer(size_t size) { return device_->NewBuffer(size, owner_); }

  absl::StatusOr<Outcome> Launch(std::string_view name, const Range& range,
                                 std::span<const Argument> arguments);

 private:
  absl::Status CreateProgramScope();
  // Gives the number of workgroups.
  absl::StatusOr<Extent> SetRange(const Reflection::Kernel& kernel, const Range& range,
                                  Dispatch& dispatch) const;
  std::optional<Reflection::Trap> TrapIn(const Buffer& buffer) const;

  std::unique_ptr<Device> device_;
  Owner owner_;
  Reflection reflection_;
  VkShaderModule shader_ = VK_NULL_HANDLE;
  Buffer program_scope_;
};

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_PROGRAM_H_
