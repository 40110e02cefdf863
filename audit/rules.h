// The rules of the audit. docs/audit.md says what each one demands. Internal.

#ifndef QPTR_AUDIT_RULES_H_
#define QPTR_AUDIT_RULES_H_

#include <functional>
#include <span>
#include <string_view>

#include "audit/shader.h"

namespace qptr::audit {

struct Case {
  const Shader& input;
  const Shader& output;
  std::span<const Capability> allowed;
  // Takes an instruction of the output, and what is wrong with it.
  std::function<void(const Instruction&, std::string_view)> report;
};

// resources.cc: what the shader asks of the device and of the pipeline.
void CheckCapabilities(const Case& audit);
void CheckEntryResources(const Case& audit);
void CheckWorkgroupMemory(const Case& audit);
void CheckDescriptorIndices(const Case& audit);
void CheckNonUniform(const Case& audit);
void CheckPushRange(const Case& audit);
void CheckPushIndices(const Case& audit);

// qualifiers.cc: what decorations and memory operands promise or demand.
void CheckRelaxedPrecision(const Case& audit);
void CheckCoherent(const Case& audit);
void CheckVolatile(const Case& audit);
void CheckNonReadable(const Case& audit);
void CheckReadOnly(const Case& audit);
void CheckAliasing(const Case& audit);

// races.cc: what other invocations see.
void CheckHelperInvocations(const Case& audit);
void CheckAtomicWords(const Case& audit);
void CheckSharedUpdates(const Case& audit);

// forms.cc: types and instructions that Vulkan does not have.
void CheckHandles(const Case& audit);
void CheckStoredTypes(const Case& audit);
void CheckAddresses(const Case& audit);

}  // namespace qptr::audit

#endif  // QPTR_AUDIT_RULES_H_
