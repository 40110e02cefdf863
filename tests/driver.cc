#include "tests/driver.h"

#include <array>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace qptr::test {

absl::StatusOr<Options> ParseFlags(std::span<const std::string> flags) {
  Options options;
  options.target.environment = "vulkan1.2";
  for (std::string_view flag : flags) {
    if (absl::ConsumePrefix(&flag, "--target-env=")) {
      options.target.environment = flag;
    } else if (flag == "--local-size=8,4,2") {
      options.local_size = {8, 4, 2};
    } else if (absl::ConsumePrefix(&flag, "--allow-capabilities=")) {
      options.allowed_capabilities = absl::StrSplit(flag, ',');
    } else if (absl::ConsumePrefix(&flag, "--stack-size=")) {
      if (!absl::SimpleAtoi(flag, &options.stack_size.emplace()))
        return absl::InvalidArgumentError("the stack's size is no number");
    } else if (absl::ConsumePrefix(&flag, "--provenance=")) {
      const auto model = ProvenanceModelNamed(flag);
      if (!model) return absl::InvalidArgumentError("there is no such model of provenance");
      options.provenance = *model;
    } else if (flag == "--trap-buffer=2,0") {
      options.trap_buffer = {2, 0};
    } else if (flag == "--trap-buffer=0,1") {
      options.trap_buffer = {0, 1};
    } else if (flag == "--checks=bounds") {
      options.checks = Checks::kBounds;
    } else if (flag == "--arguments=addresses") {
      options.arguments = Arguments::kAddresses;
    } else if (flag == "--strip-reflection") {
      options.strip_reflection = true;
    } else if (flag == "--scalar-block-layout") {
      options.target.scalar_block_layout = true;
    } else if (flag == "--interface=recover") {
      options.interface = Interface::kRecover;
    } else if (flag == "--pointers=untyped") {
      options.pointers = Pointers::kUntyped;
    } else if (flag == "--pointer-size=4") {
      options.model.pointer_size = 4;
    } else if (flag == "--bool-size=1") {
      options.model.bool_size = 1;
    } else if (flag == "--default-layout=std430") {
      options.model.default_layout = DefaultLayout::kStd430;
    } else if (flag == "--default-layout=std140") {
      options.model.default_layout = DefaultLayout::kStd140;
    } else {
      return absl::InvalidArgumentError(absl::StrCat("the tests do not know the flag ", flag));
    }
  }
  return options;
}

std::vector<NamedProvenanceModel> OtherModelsFor(std::string_view name) {
  std::vector<NamedProvenanceModel> others;
  for (const NamedProvenanceModel& known : kProvenanceModels) {
    if (known.model != ProvenanceModel()) others.push_back(known);
  }
  if (std::getenv("QPTR_EVERY_MODEL") != nullptr) return others;
  return {others[std::accumulate(name.begin(), name.end(), size_t{0}) % others.size()]};
}

std::string Describe(std::span<const Diagnostic> diagnostics) {
  constexpr std::array kProblems = {"malformed", "inexpressible", "limit",
                                    "options",   "warning",       "internal"};
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    absl::StrAppend(&text, diagnostic.file.empty() ? "<input>" : diagnostic.file, ":",
                    diagnostic.line, ": ", kProblems.at(static_cast<size_t>(diagnostic.problem)),
                    ": ", diagnostic.message, "\n    ", diagnostic.instruction,
                    "\n  hint: ", diagnostic.hint, "\n");
  }
  return text;
}

}  // namespace qptr::test
