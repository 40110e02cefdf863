#include "interpret/launches.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "api/reflection.h"
#include "interpret/interpreter.h"
#include "interpret/program.h"
#include "interpret/value.h"
#include "io/reflection.h"
#include "qptr/operations.h"
#include "qptr/shape.h"

namespace qptr::interpret {
namespace {

using ir::Shape;

constexpr uint32_t kBufferBytes = 16 << 10, kLocalBytes = 4 << 10;
constexpr size_t kMostArguments = 1024;

class LaunchBuilder {
 public:
  LaunchBuilder(const ir::Module& module, uint32_t seed) : seed_(seed), random_(seed) {
    job_.address_size = module.model.pointer_size;
    job_.launch.emplace();
  }

  // Contents that have no shape are integers.
  void Add(Argument::Kind kind, int64_t value_size = 0, const Shape* shape = nullptr) {
    std::vector<Argument>& arguments = job_.launch->arguments;
    if (arguments.size() == kMostArguments) return;
    Argument argument{.kind = kind};
    if (kind == Argument::kLocal) {
      argument.local_bytes = kLocalBytes;
    } else if (kind == Argument::kBuffer) {
      argument.buffer = job_.buffers.size();
      Fill(job_.Add(absl::StrCat("argument ", arguments.size()), kBufferBytes), shape,
           /*is_value=*/false);
    } else {
      argument.value.bytes.resize(ir::RoundUp(std::min<int64_t>(value_size, kBufferBytes), 4));
      Fill(argument.value, shape, /*is_value=*/true);
    }
    arguments.push_back(std::move(argument));
  }

  Job Finish() { return std::move(job_); }

 private:
  // Small numbers stay in bounds as indices and counts, and large ones tell more bytes apart.
  void Fill(Buffer& buffer, const Shape* shape, bool is_value) {
    constexpr uint32_t kMasks[] = {3, 0xFFFF'FFFF, 15, 1, 255};
    const uint32_t mask = is_value && seed_ % 10 != 1 ? 15 : kMasks[seed_ % 5];
    for (size_t at = 0; at < buffer.bytes.size(); at += 4) buffer.Write(at, 4, random_() & mask);
    if (shape == nullptr || shape->size == 0 || shape->scalars > shape->size ||
        shape->size > kBufferBytes)
      return;
    for (int64_t start = 0; start + shape->size <= std::ssize(buffer.bytes); start += shape->size) {
      ForEachLeaf(*shape, start, [&](const Shape& leaf, int64_t at) {
        if (leaf.kind == Shape::kFloat) {
          buffer.Write(at, leaf.size, EncodeFloat(random_() % 1024 / 64.0 - 4, 8 * leaf.size));
        } else if (leaf.kind == Shape::kPointer) {
          buffer.Write(at, leaf.size, 0);
        } else if (leaf.size == 8 && mask != UINT32_MAX) {
          buffer.Write(at + 4, 4, 0);
        }
      });
    }
  }

  const uint32_t seed_;
  std::mt19937 random_;
  Job job_;
};

void AddParameters(const ir::Module& module, ir::Id function, LaunchBuilder& builder) {
  ir::Shapes shapes(module);
  ir::Id owner = 0;
  for (const ir::Instruction& parameter : module.code) {
    if (parameter.op == ir::Op::Function) owner = parameter.result;
    if (parameter.op != ir::Op::FunctionParameter || owner != function) continue;
    const ir::Id id = parameter.result;
    const bool is_pointer = ir::IsPointer(module, id);
    const Shape& shape = shapes.Of(is_pointer ? PointeeOf(module, id) : parameter.type);
    if (!is_pointer || IsByValue(module, id)) {
      builder.Add(Argument::kValue, shape.size, &shape);
    } else {
      builder.Add(DeclaredClass(module, id) == ir::StorageClass::Workgroup ? Argument::kLocal
                                                                           : Argument::kBuffer,
                  0, &shape);
    }
  }
}

}  // namespace

std::optional<Job> MakeLaunch(const ir::Module& module, const std::string& entry_point,
                              uint32_t seed) {
  const std::optional<ir::as::EntryPoint> entry = FindEntryPoint(module, entry_point);
  if (!entry) return std::nullopt;
  LaunchBuilder builder(module, seed);
  if (entry->execution_model() == spv::ExecutionModel::Kernel) {
    AddParameters(module, entry->entry_point(), builder);
    return builder.Finish();
  }
  const Reflection reflection = ReadReflection(module);
  const auto kernel =
      std::ranges::find(reflection.kernels, entry->name(), &Reflection::Kernel::name);
  if (kernel == reflection.kernels.end()) return std::nullopt;
  for (const Reflection::Argument& parameter : kernel->arguments) {
    builder.Add(parameter.kind == Reflection::Kind::kValue   ? Argument::kValue
                : parameter.kind == Reflection::Kind::kLocal ? Argument::kLocal
                                                             : Argument::kBuffer,
                parameter.place.size);
  }
  return builder.Finish();
}

}  // namespace qptr::interpret
