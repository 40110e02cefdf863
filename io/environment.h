// Target environments. Internal.

#ifndef QPTR_IO_ENVIRONMENT_H_
#define QPTR_IO_ENVIRONMENT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "qptr/module.h"

namespace qptr {

struct Environment {
  const char* name;  // As spirv-val spells it.
  uint32_t version;  // The latest SPIR-V that it takes.
  bool vulkan = false;
};

// Every environment. Within a family, older ones come first.
std::span<const Environment> Environments();

// Null if there is none of that name.
const Environment* FindEnvironment(std::string_view name);

// The oldest spv1.x that takes `version`, or the latest if none does.
const Environment& UniversalEnvironment(uint32_t version);

// The oldest Vulkan that takes the module's version, or the oldest spv1.x if what the module
// declares rules Vulkan out.
const Environment& OldestEnvironment(const ir::Module& module);

// Such as "1.3".
std::string VersionName(uint32_t version);

}  // namespace qptr

#endif  // QPTR_IO_ENVIRONMENT_H_
