#include "io/environment.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"

namespace qptr {
namespace {

constexpr Environment kEnvironments[] = {
    {"vulkan1.0", 0x10000, true},
    {"vulkan1.1", 0x10300, true},
    {"vulkan1.1spv1.4", 0x10400, true},
    {"vulkan1.2", 0x10500, true},
    {"vulkan1.3", 0x10600, true},
    {"vulkan1.4", 0x10600, true},
    {"spv1.0", 0x10000},
    {"spv1.1", 0x10100},
    {"spv1.2", 0x10200},
    {"spv1.3", 0x10300},
    {"spv1.4", 0x10400},
    {"spv1.5", 0x10500},
    {"spv1.6", 0x10600},
    {"opencl1.2", 0x10000},
    {"opencl1.2embedded", 0x10000},
    {"opencl2.0", 0x10000},
    {"opencl2.0embedded", 0x10000},
    {"opencl2.1", 0x10000},
    {"opencl2.1embedded", 0x10000},
    {"opencl2.2", 0x10200},
    {"opencl2.2embedded", 0x10200},
    {"opengl4.0", 0x10000},
    {"opengl4.1", 0x10000},
    {"opengl4.2", 0x10000},
    {"opengl4.3", 0x10000},
    {"opengl4.5", 0x10000},
};

const Environment& OldestInFamily(std::string_view family, uint32_t version) {
  const Environment* found = kEnvironments;
  for (const Environment& environment : kEnvironments) {
    if (!std::string_view(environment.name).starts_with(family)) continue;
    found = &environment;
    if (environment.version >= version) break;
  }
  return *found;
}

bool HasOpenGlOrigin(const ir::Module& module) {
  return std::ranges::any_of(module.entry_points, [](const ir::Instruction& mode) {
    return mode.op == ir::Op::ExecutionMode &&
           (ir::as::ExecutionMode(mode).mode() == spv::ExecutionMode::OriginLowerLeft ||
            ir::as::ExecutionMode(mode).mode() == spv::ExecutionMode::PixelCenterInteger);
  });
}

bool CanBeVulkan(const ir::Module& module) {
  return !module.TargetsKernel() && !module.Has(ir::Capability::Kernel) &&
         !module.Has(ir::Capability::Linkage) && !module.Has(ir::Capability::AtomicStorage) &&
         !HasOpenGlOrigin(module);
}

}  // namespace

std::span<const Environment> Environments() { return kEnvironments; }

const Environment* FindEnvironment(std::string_view name) {
  if (name.empty()) return nullptr;
  const auto* found = std::ranges::find(kEnvironments, name, &Environment::name);
  return found == std::end(kEnvironments) ? nullptr : found;
}

const Environment& UniversalEnvironment(uint32_t version) { return OldestInFamily("spv", version); }

const Environment& OldestEnvironment(const ir::Module& module) {
  return OldestInFamily(CanBeVulkan(module) ? "vulkan" : "spv", module.version);
}

std::string VersionName(uint32_t version) {
  return absl::StrCat(version >> 16 & 0xFF, ".", version >> 8 & 0xFF);
}

}  // namespace qptr
