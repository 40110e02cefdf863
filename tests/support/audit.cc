#include "tests/support/audit.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "api/pipeline.h"
#include "audit/audit.h"
#include "qptr/capabilities.h"
#include "qptr/text.h"

namespace qptr::test {

std::string Audit(std::string_view input, std::span<const uint32_t> output,
                  const Options& options) {
  if (ir::LooksLikeIr(input)) return "";
  Pipeline before(options), after({});
  if (!before.LoadBytes(input)) return "the audit cannot read the input\n";
  if (!after.Load(output)) return "the audit cannot read the output\n";
  std::vector<ir::Capability> allowed;
  if (options.pointers == Pointers::kUntyped) allowed.push_back(ir::Capability::UntypedPointersKHR);
  for (const std::string& name : options.allowed_capabilities) {
    if (const auto capability = ir::CapabilityNamed(name)) allowed.push_back(*capability);
  }
  std::string text;
  for (const audit::Finding& finding : audit::Audit(before.module(), after.module(), allowed))
    absl::StrAppend(&text, "audit: ", finding.rule, ": ", finding.message, "\n");
  return text;
}

std::string Audit(std::span<const uint32_t> input, std::span<const uint32_t> output,
                  const Options& options) {
  return Audit(std::string_view(reinterpret_cast<const char*>(input.data()), input.size_bytes()),
               output, options);
}

}  // namespace qptr::test
