// The parameters that `images` adds to a kernel, and that `interface` binds. Internal.

#ifndef QPTR_KERNEL_IMAGE_PARAMETERS_H_
#define QPTR_KERNEL_IMAGE_PARAMETERS_H_

#include <cstdint>
#include <optional>

#include "qptr/module.h"

namespace qptr::ir {

// They follow the kernel's own, and each is about one of those.
struct ImageParameter {
  enum Kind : uint8_t {
    kAlias,  // The same image, with another sampled type.
    // The rest are words that the host gives, in OpenCL's encoding.
    kChannelOrder,
    kChannelType,
    kSamplerMask,
  };

  static std::optional<ImageParameter> Of(const Module& module, Id parameter) {
    const std::optional<uint32_t> owner = module.Find(parameter, Decoration::Location);
    const std::optional<uint32_t> what = module.Find(parameter, Decoration::Index);
    if (!owner || !what || *what > kSamplerMask) return std::nullopt;
    return ImageParameter{*owner, static_cast<Kind>(*what)};
  }
  void Mark(Module& module, Id parameter) const {
    module.Decorate(parameter, Decoration::Location, ordinal);
    module.Decorate(parameter, Decoration::Index, kind);
  }

  uint32_t ordinal;
  Kind kind;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_IMAGE_PARAMETERS_H_
