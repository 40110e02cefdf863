#include "interpret/dispatch.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/reflection.h"
#include "io/reflection.h"
#include "qptr/operations.h"
#include "qptr/shape.h"

namespace qptr::interpret {
namespace {

using Kind = Reflection::Kind;
using Place = Reflection::Place;
using Storage = Reflection::Storage;

constexpr size_t kTrapBytes = 64;

// It is a fault if the launch has another size than the one required.
Triple ChooseLocalSize(const Launch& launch, std::optional<Triple> required,
                       Supervisor& supervisor) {
  if (required && launch.local_size && *required != *launch.local_size) {
    supervisor.Fail(Fault::kUnsupported, absl::StrCat("the kernel requires the local size ",
                                                      absl::StrJoin(*required, ",")));
  }
  return required.value_or(launch.local_size.value_or(Triple{1, 1, 1}));
}

class Host {
 public:
  Host(Job& job, Dispatch& dispatch, Supervisor& supervisor)
      : job_(job), launch_(*job.launch), dispatch_(dispatch), supervisor_(supervisor) {}

  void Prepare(const Reflection& reflection, const Reflection::Kernel& kernel) {
    const size_t count = kernel.arguments.empty() ? 0 : size_t{kernel.arguments.back().ordinal} + 1;
    if (!CheckArgumentCount(launch_, count, supervisor_)) return;
    for (const Reflection::Argument& parameter : kernel.arguments) Pass(parameter);
    const Triple size = ChooseLocalSize(launch_, kernel.required_size, supervisor_);
    for (size_t axis = 0; axis < 3; ++axis) {
      if (const auto& ids = reflection.workgroup_size_ids)
        dispatch_.constants[(*ids)[axis]] = size[axis];
      if (const auto& ids = reflection.global_offset_ids)
        dispatch_.constants[(*ids)[axis]] = launch_.global_offset[axis];
    }
    if (const auto& id = reflection.work_dimensions_id)
      dispatch_.constants[*id] = launch_.dimensions;
    if (const auto& scope = reflection.program_scope) {
      const size_t number = Add("program scope", scope->data.size());
      Write(number, 0, scope->data);
      for (const auto [target, offset, bytes] : scope->relocations) {
        job_.buffers[number].Write(offset, std::min(bytes, 8U),
                                   job_.buffers[number].address + target);
      }
      Give(scope->place, number);
    }
    if (const auto& printf = reflection.printf)
      Give(printf->place, Add("printf", printf->buffer_size));
  }

  // The reflection does not describe the trap buffer.
  void BindOtherBuffers(const ir::Module& module) {
    for (const ir::Instruction& global : module.globals) {
      if (global.op != ir::Op::QVariable ||
          ir::VariableOp(global).storage != ir::StorageClass::StorageBuffer)
        continue;
      const Binding binding = Binding::Of(module, global.result);
      if (!dispatch_.buffers.contains(binding))
        dispatch_.buffers[binding] = Add("traps", kTrapBytes);
    }
  }

 private:
  void Pass(const Reflection::Argument& parameter) {
    const Argument& argument = launch_.arguments[parameter.ordinal];
    const Place& place = parameter.place;
    const auto is = [&](Argument::Kind kind) {
      return CheckArgument(launch_, parameter.ordinal, kind, place.size, supervisor_);
    };
    switch (parameter.kind) {
      case Kind::kBuffer:
        if (is(Argument::kBuffer)) Give(place, argument.buffer);
        return;
      case Kind::kAddress:
        if (argument.kind == Argument::kBuffer) return PutAddress(place, argument.buffer);
        [[fallthrough]];
      case Kind::kValue:
        if (is(Argument::kValue))
          Write(Block(place), place.offset, std::span(argument.value.bytes).first(place.size));
        return;
      case Kind::kLocal:
        if (const uint64_t size = std::max(parameter.element_size, 1U); is(Argument::kLocal)) {
          dispatch_.constants[parameter.length_id] =
              std::max<uint64_t>((argument.local_bytes + size - 1) / size, 1);
        }
        return;
      default:
        supervisor_.Fail(
            Fault::kUnsupported,
            absl::StrCat("argument ", parameter.ordinal,
                         " is an image or a sampler, which the interpreter does not have"));
    }
  }

  size_t Add(const char* name, size_t size) {
    job_.Add(name, supervisor_.Reserve(size) ? ir::RoundUp(size, 4) : 0);
    return job_.buffers.size() - 1;
  }

  void Give(const Place& place, size_t buffer) {
    if (place.storage == Storage::kPushConstant) return PutAddress(place, buffer);
    dispatch_.buffers[{place.descriptor.set, place.descriptor.binding}] = buffer;
  }

  void PutAddress(const Place& place, size_t buffer) {
    Buffer address{.bytes = std::vector<uint8_t>(std::min(place.size, 8U))};
    address.Write(0, 8, job_.buffers[buffer].address);
    Write(Block(place), place.offset, address.bytes);
  }

  // The buffer that values share.
  size_t Block(const Place& place) {
    std::optional<Binding> binding;
    if (place.storage != Storage::kPushConstant)
      binding = {place.descriptor.set, place.descriptor.binding};
    const auto [found, is_new] = blocks_.try_emplace(binding, job_.buffers.size());
    if (is_new) {
      job_.Add("arguments", 0).kind = Buffer::kPushConstants;  // Read-only, with no address.
      (binding ? dispatch_.buffers[*binding] : dispatch_.push_constants.emplace()) = found->second;
    }
    return found->second;
  }

  // A uniform block is read in units of 16 bytes.
  void Write(size_t buffer, uint64_t offset, std::span<const uint8_t> bytes) {
    std::vector<uint8_t>& contents = job_.buffers[buffer].bytes;
    if (const uint64_t end = offset + bytes.size(); end > contents.size()) {
      if (!supervisor_.Reserve(end - contents.size())) return;
      contents.resize(ir::RoundUp(end, 16));
    }
    std::ranges::copy(bytes, contents.begin() + offset);
  }

  Job& job_;
  const Launch& launch_;
  Dispatch& dispatch_;
  Supervisor& supervisor_;
  std::map<std::optional<Binding>, size_t> blocks_;  // Push constants have no binding.
};

}  // namespace

std::optional<ir::as::EntryPoint> FindEntryPoint(const ir::Module& module,
                                                 const std::string& name) {
  for (const ir::Instruction& instruction : module.entry_points) {
    const ir::as::EntryPoint entry(instruction);
    if (entry.op == ir::Op::EntryPoint &&
        (entry.execution_model() == spv::ExecutionModel::GLCompute ||
         entry.execution_model() == spv::ExecutionModel::Kernel) &&
        (name.empty() || name == entry.name())) {
      return entry;
    }
  }
  return std::nullopt;
}

Dispatch PrepareDispatch(const ir::Module& module, const std::string& entry_point, Job& job,
                         Supervisor& supervisor) {
  const std::optional<ir::as::EntryPoint> entry = FindEntryPoint(module, entry_point);
  if (!entry) {
    supervisor.Fail(
        Fault::kUnsupported,
        absl::StrCat("the module has no ", module.IsKernel() ? "kernel" : "compute shader",
                     entry_point.empty() ? "" : absl::StrCat(" named '", entry_point, "'")));
    return {};
  }
  Dispatch dispatch{.function = entry->entry_point(),
                    .is_kernel = entry->execution_model() == spv::ExecutionModel::Kernel};
  for (size_t number = 0; number < job.buffers.size(); ++number) {
    const Buffer& buffer = job.buffers[number];
    if (buffer.binding) dispatch.buffers[*buffer.binding] = number;
    if (buffer.kind == Buffer::kPushConstants) dispatch.push_constants = number;
  }
  if (dispatch.is_kernel && !job.launch) {
    supervisor.Fail(Fault::kUnsupported, "the inputs have no launch, which a kernel needs",
                    "add \"launch\": {\"arguments\": [...]} to them");
  } else if (!dispatch.is_kernel && job.launch) {
    const Reflection reflection = ReadReflection(module);
    const auto kernel =
        std::ranges::find(reflection.kernels, entry->name(), &Reflection::Kernel::name);
    if (kernel == reflection.kernels.end()) {
      supervisor.Fail(Fault::kUnsupported,
                      "the shader has no reflection to say where a launch's arguments go",
                      "convert the kernel without --strip-reflection");
    } else if (!reflection.unread.empty()) {
      supervisor.Fail(Fault::kUnsupported,
                      absl::StrCat("the interpreter does not know instruction ",
                                   reflection.unread.front(), " of the reflection"));
    } else {
      Host host(job, dispatch, supervisor);
      host.Prepare(reflection, *kernel);
      host.BindOtherBuffers(module);
    }
  }
  return dispatch;
}

Triple GroupSize(const Registers& registers, const Dispatch& dispatch, const Job& job,
                 Supervisor& supervisor) {
  const Program& program = *registers.program;
  const ir::Module& module = program.module;
  supervisor.Begin({});
  std::optional<Triple> size;
  const auto numbers = [](auto number) { return Triple{number(0), number(1), number(2)}; };
  for (const ir::Instruction& mode : module.entry_points) {
    if ((mode.op != ir::Op::ExecutionMode && mode.op != ir::Op::ExecutionModeId) ||
        ir::as::ExecutionMode(mode).entry_point() != dispatch.function) {
      continue;
    }
    if (ir::as::ExecutionMode(mode).mode() == spv::ExecutionMode::LocalSize)
      size = numbers([&](size_t axis) { return mode[2 + axis]; });
    if (ir::as::ExecutionMode(mode).mode() == spv::ExecutionMode::LocalSizeId)
      size = numbers([&](size_t axis) -> uint32_t { return registers[mode[2 + axis]].Unsigned(); });
  }
  for (const ir::Instruction& constant : program.constants) {
    if (module.Find(constant.result, ir::Decoration::BuiltIn) ==
        ir::Word(spv::BuiltIn::WorkgroupSize)) {
      size = numbers(
          [&](size_t axis) -> uint32_t { return registers[constant.result].Unsigned(axis); });
    }
  }
  return job.launch ? ChooseLocalSize(*job.launch, size, supervisor)
                    : size.value_or(Triple{1, 1, 1});
}

bool CheckArgumentCount(const Launch& launch, size_t parameters, Supervisor& supervisor) {
  if (launch.arguments.size() == parameters) return true;
  supervisor.Fail(Fault::kUnsupported,
                  absl::StrCat("the kernel takes ", parameters, " arguments, and the launch has ",
                               launch.arguments.size()));
  return false;
}

bool CheckArgument(const Launch& launch, size_t ordinal, Argument::Kind kind, uint64_t value_size,
                   Supervisor& supervisor) {
  const Argument& argument = launch.arguments[ordinal];
  if (argument.kind == kind &&
      (kind != Argument::kValue || argument.value.bytes.size() >= value_size))
    return true;
  supervisor.Fail(Fault::kUnsupported,
                  absl::StrCat("argument ", ordinal, " must be ",
                               kind == Argument::kBuffer ? "a buffer, such as {\"buffer\": NAME}"
                               : kind == Argument::kLocal
                                   ? "local memory, such as {\"local\": BYTES}"
                                   : absl::StrCat("a value of ", value_size,
                                                  " bytes, such as {\"words\": [...]}")));
  return false;
}

}  // namespace qptr::interpret
