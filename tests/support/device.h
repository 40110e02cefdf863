#ifndef QPTR_TESTS_SUPPORT_DEVICE_H_
#define QPTR_TESTS_SUPPORT_DEVICE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tests/support/images.h"
#include "tests/support/job.h"

namespace qptr::test {

class VulkanContext;

// A compiled compute shader, bound to buffers of its own.
class ComputePipeline {
 public:
  virtual ~ComputePipeline() = default;

  // Runs the shader on the buffers as they are, and waits for it. Lavapipe generates machine code
  // in the first call, so a benchmark should leave that one out.
  virtual absl::Status Dispatch(GroupCounts groups) = 0;

  virtual Outcome ReadBuffers() const = 0;
};

// Runs compute shaders on lavapipe, in this process. They must be valid, with an entry point named
// "main". Use IsolatedDevice for a shader that could crash the driver. Not thread-safe.
class Device {
 public:
  static absl::StatusOr<Device> Open();

  // The pipeline's buffers start as the job says. The images are bound after them. It may outlive
  // the Device.
  absl::StatusOr<std::unique_ptr<ComputePipeline>> CreatePipeline(
      std::span<const uint32_t> spirv, const Job& job,
      std::span<const ImageBinding> images = {}) const;

  // Creates a pipeline and dispatches it once.
  absl::StatusOr<Outcome> Run(std::span<const uint32_t> spirv, const Job& job,
                              std::span<const ImageBinding> images = {}) const;

 private:
  explicit Device(std::shared_ptr<const VulkanContext> context) : context_(std::move(context)) {}

  std::shared_ptr<const VulkanContext> context_;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_DEVICE_H_
