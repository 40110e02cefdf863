#include "examples/host/program.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "examples/host/printf_text.h"
#include "examples/host/status.h"

namespace qptr::host {
namespace {

using Kind = Reflection::Kind;
using Storage = Reflection::Storage;

constexpr size_t kTrapBufferBytes = 8;  // The code, and then the kind.

absl::Status SetArgument(const Device& device, const Reflection::Argument& wanted,
                         const Argument& given, Dispatch& dispatch) {
  const Buffer* buffer = std::get_if<Buffer>(&given);
  const Value* value = std::get_if<Value>(&given);
  const LocalMemory* local = std::get_if<LocalMemory>(&given);
  const bool is_whole_value = value != nullptr && value->size() == wanted.place.size;
  switch (wanted.kind) {
    case Kind::kBuffer:
      if (buffer == nullptr) return Error("it takes a buffer");
      dispatch.Bind(wanted.place, *buffer);
      break;
    case Kind::kAddress:
      if (buffer != nullptr) {
        dispatch.WriteAddress(wanted.place, *buffer);
        break;
      }
      if (!is_whole_value) return Error("it takes a buffer or an address");
      [[fallthrough]];
    case Kind::kValue:
      if (!is_whole_value) return Error("it takes a value of ", wanted.place.size, " bytes");
      dispatch.Write(wanted.place, *value);
      break;
    case Kind::kLocal:
      if (local == nullptr || local->bytes == 0) return Error("it takes local memory");
      dispatch.Specialize(wanted.length_id,
                          (local->bytes - 1) / std::max(wanted.element_size, 1U) + 1);
      break;
    case Kind::kSampler:
      if (!std::holds_alternative<Sampler>(given)) return Error("it takes a sampler");
      return SetSampler(device, wanted, std::get<Sampler>(given), dispatch);
    default:
      if (!std::holds_alternative<Image>(given)) return Error("it takes an image");
      return SetImage(device, wanted, std::get<Image>(given), dispatch);
  }
  return absl::OkStatus();
}

// For a buffer that all kernels share.
void Supply(const Reflection::Place& place, const Buffer& buffer, Dispatch& dispatch) {
  if (place.storage == Storage::kPushConstant) return dispatch.WriteAddress(place, buffer);
  dispatch.Bind(place, buffer);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Program>> Program::Load(std::span<const uint32_t> module,
                                                       Reflection reflection) {
  if (!reflection.unread.empty()) {
    return Error("this host does not know reflection instruction ", reflection.unread.front());
  }
  absl::StatusOr<std::unique_ptr<Device>> device = Device::Open(module);
  HOST_TRY(device.status());
  auto program = std::make_unique<Program>();
  program->device_ = *std::move(device);
  program->reflection_ = std::move(reflection);

  VkDevice handle = program->device_->handle();
  const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = module.size_bytes(),
                                         .pCode = module.data()};
  HOST_TRY_VULKAN(vkCreateShaderModule, handle, &info, nullptr, &program->shader_);
  program->owner_.Own(handle, program->shader_, vkDestroyShaderModule);
  if (program->reflection_.program_scope) HOST_TRY(program->CreateProgramScope());
  return program;
}

absl::Status Program::CreateProgramScope() {
  const Reflection::ProgramScope& scope = *reflection_.program_scope;
  const absl::StatusOr<Buffer> buffer = NewBuffer(scope.data.size());
  HOST_TRY(buffer.status());
  program_scope_ = *buffer;
  std::ranges::copy(scope.data, buffer->bytes.begin());
  for (const auto& [target, offset, size] : scope.relocations) {
    const uint64_t address = buffer->address + target;
    if (size > sizeof address || size_t{offset} + size > scope.data.size()) {
      return Error("a relocation is outside the program-scope data");
    }
    std::memcpy(buffer->bytes.data() + offset, &address, size);
  }
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Program::Launch(std::string_view name, const Range& range,
                                        std::span<const Argument> arguments) {
  const auto kernel = std::ranges::find(reflection_.kernels, name, &Reflection::Kernel::name);
  if (kernel == reflection_.kernels.end()) return Error("the module has no kernel '", name, "'");
  const size_t count = kernel->arguments.empty() ? 0 : kernel->arguments.back().ordinal + size_t{1};
  if (arguments.size() != count) {
    return Error(name, " takes ", count, " arguments, not ", arguments.size());
  }

  Dispatch dispatch(*device_);
  for (const Reflection::Argument& wanted : kernel->arguments) {
    if (wanted.ordinal >= count) return Error("the reflection's arguments are out of order");
    const absl::Status status = SetArgument(*device_, wanted, arguments[wanted.ordinal], dispatch);
    if (!status.ok())
      return Error("argument ", wanted.ordinal, " of ", name, ": ", status.message());
  }
  if (const auto& scope = reflection_.program_scope) Supply(scope->place, program_scope_, dispatch);
  for (const auto& [descriptor, mask] : reflection_.literal_samplers)
    HOST_TRY(BindSampler(*device_, descriptor, {mask}, dispatch));
  const std::optional<Reflection::Printf>& printf = reflection_.printf;
  absl::StatusOr<Buffer> records = Buffer();
  if (printf) {
    records = device_->NewBuffer(printf->buffer_size, dispatch.owner());
    HOST_TRY(records.status());
    Supply(printf->place, *records, dispatch);
  }
  absl::StatusOr<Buffer> traps = Buffer();
  if (reflection_.trap_buffer) {
    traps = device_->NewBuffer(kTrapBufferBytes, dispatch.owner());
    HOST_TRY(traps.status());
    dispatch.Bind({Storage::kStorageBuffer, *reflection_.trap_buffer}, *traps);
  }
  const absl::StatusOr<Extent> groups = SetRange(*kernel, range, dispatch);
  HOST_TRY(groups.status());
  HOST_TRY(dispatch.Run(shader_, kernel->name, *groups));
  return Outcome{.trap = TrapIn(*traps),
                 .printed = printf ? PrintedText(*printf, records->bytes) : ""};
}

absl::StatusOr<Extent> Program::SetRange(const Reflection::Kernel& kernel, const Range& range,
                                         Dispatch& dispatch) const {
  const Extent local = range.local.value_or(kernel.required_size.value_or(Extent{1, 1, 1}));
  if (kernel.required_size && local != *kernel.required_size) {
    return Error(kernel.name, " requires the local size ",
                 absl::StrJoin(*kernel.required_size, ","));
  }
  const Extent global = range.global.value_or(local);
  const VkPhysicalDeviceLimits& limits = device_->limits();
  Extent groups;
  uint64_t invocations = 1;
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    if (local[axis] == 0 || global[axis] % local[axis] != 0) {
      return Error("the global size must be a multiple of the local size");
    }
    groups[axis] = global[axis] / local[axis];
    invocations *= local[axis];
    if (local[axis] > limits.maxComputeWorkGroupSize[axis] ||
        invocations > limits.maxComputeWorkGroupInvocations ||
        groups[axis] > limits.maxComputeWorkGroupCount[axis]) {
      return Error("the device takes no workgroups so large, or not so many");
    }
    if (const auto& ids = reflection_.workgroup_size_ids)
      dispatch.Specialize((*ids)[axis], local[axis]);
    if (const auto& ids = reflection_.global_offset_ids) {
      dispatch.Specialize((*ids)[axis], range.offset[axis]);
    }
  }
  if (const auto& id = reflection_.work_dimensions_id) dispatch.Specialize(*id, range.dimensions);
  if (const auto& id = reflection_.subgroup_max_size_id) {
    dispatch.Specialize(*id, device_->subgroup_size());
  }
  return groups;
}

std::optional<Reflection::Trap> Program::TrapIn(const Buffer& buffer) const {
  uint32_t code = 0;
  if (!buffer.bytes.empty()) std::memcpy(&code, buffer.bytes.data(), sizeof code);
  if (code == 0) return std::nullopt;
  const auto known = std::ranges::find(reflection_.traps, code, &Reflection::Trap::code);
  if (known != reflection_.traps.end()) return *known;
  return Reflection::Trap{.code = code, .message = absl::StrCat("code ", code)};
}

}  // namespace qptr::host
