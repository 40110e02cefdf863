// Checks a legalized module against the rules of Vulkan that spirv-val leaves out.
//
// The audit reads SPIR-V, and shares only the reader and the grammar with the stages, so that a
// mistake of theirs cannot hide itself. It reports what the module shows evidently, and nothing
// that the input broke already.

#ifndef QPTR_AUDIT_AUDIT_H_
#define QPTR_AUDIT_AUDIT_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qptr/module.h"

namespace qptr::audit {

struct Finding {
  std::string_view rule;  // As docs/audit.md names it.
  std::string message;
};

// Both modules are as they were read, and `output` is valid. `allowed` are the capabilities that
// the options let it add.
std::vector<Finding> Audit(const ir::Module& input, const ir::Module& output,
                           std::span<const ir::Capability> allowed = {});

}  // namespace qptr::audit

#endif  // QPTR_AUDIT_AUDIT_H_
