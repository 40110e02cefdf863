#include "audit/audit.h"

#include "absl/strings/str_cat.h"
#include "audit/rules.h"
#include "audit/shader.h"
#include "qptr/diagnostic.h"

namespace qptr::audit {
namespace {

struct Rule {
  std::string_view name;
  void (*check)(const Case&);
};

constexpr Rule kRules[] = {
    {"capabilities", CheckCapabilities},
    {"entry-resources", CheckEntryResources},
    {"workgroup-memory", CheckWorkgroupMemory},
    {"descriptor-index", CheckDescriptorIndices},
    {"non-uniform", CheckNonUniform},
    {"push-range", CheckPushRange},
    {"push-index", CheckPushIndices},
    {"relaxed-precision", CheckRelaxedPrecision},
    {"coherent", CheckCoherent},
    {"volatile", CheckVolatile},
    {"non-readable", CheckNonReadable},
    {"read-only", CheckReadOnly},
    {"aliasing", CheckAliasing},
    {"helper-invocation", CheckHelperInvocations},
    {"atomic-word", CheckAtomicWords},
    {"shared-update", CheckSharedUpdates},
    {"handles", CheckHandles},
    {"stored-types", CheckStoredTypes},
    {"addresses", CheckAddresses},
};

}  // namespace

std::vector<Finding> Audit(const ir::Module& input, const ir::Module& output,
                           std::span<const ir::Capability> allowed) {
  std::vector<Finding> findings;
  if (!output.Has(Capability::Shader) || output.Has(Capability::Kernel)) return findings;
  const Shader before(input), after(output);
  for (const Rule& rule : kRules) {
    ir::Reporter reporter(output);
    rule.check({before, after, allowed, [&](const Instruction& at, std::string_view message) {
                  reporter.Error(ir::Problem::kMalformed, at, std::string(message));
                }});
    for (const ir::Diagnostic& each : reporter.Finish())
      findings.push_back({rule.name, absl::StrCat(each.message, ": ", each.instruction)});
  }
  return findings;
}

}  // namespace qptr::audit
