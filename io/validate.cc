#include "io/validate.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/blame.h"
#include "io/spirv_tools.h"
#include "qptr/operands.h"

namespace qptr {
namespace {

using ir::grammar::kHeaderWords;

void Configure(spv_validator_options validator, const ValidatorFlags& flags,
               const ir::Limits& limits) {
  spvValidatorOptionsSetRelaxBlockLayout(validator, flags.relax_block_layout);
  spvValidatorOptionsSetUniformBufferStandardLayout(validator,
                                                    flags.uniform_buffer_standard_layout);
  spvValidatorOptionsSetScalarBlockLayout(validator, flags.scalar_block_layout);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(validator, flags.workgroup_scalar_block_layout);
  spvValidatorOptionsSetSkipBlockLayout(validator, flags.skip_block_layout);
  spvValidatorOptionsSetFriendlyNames(validator, false);

  // Whoever raises a limit past SPIR-V's universal one has a consumer that takes more.
  const auto raise = [&](spv_validator_limit limit, uint32_t universal, uint32_t value) {
    spvValidatorOptionsSetUniversalLimit(validator, limit, std::max(universal, value));
  };
  raise(spv_validator_limit_max_id_bound, kDefaultMaxIdBound, limits.ids);
  raise(spv_validator_limit_max_struct_depth, 255, limits.type_depth);
}

// The instruction of `module` that was written as the `number`th, from 1, or null. The nth of an
// opcode in the words is the nth of that opcode in the sections.
const ir::Instruction* FindInstruction(ir::Words words, size_t number, const ir::Module& module) {
  std::vector<ir::Op> written;
  for (size_t at = kHeaderWords; at < words.size() && written.size() < number;
       at += std::max(words[at] >> 16, 1U)) {
    written.push_back(static_cast<ir::Op>(words[at] & 0xFFFF));
  }
  if (number == 0 || written.size() < number) return nullptr;

  auto remaining = std::ranges::count(written, written.back());
  for (const auto* section : {&module.imports, &module.entry_points, &module.strings, &module.names,
                              &module.annotations(), &module.globals, &module.code}) {
    for (const ir::Instruction& instruction : *section) {
      if (instruction.op == written.back() && --remaining == 0) return &instruction;
    }
  }
  return nullptr;
}

bool FollowsTheWordId(std::string_view before) {
  absl::ConsumeSuffix(&before, "'");
  return absl::EndsWithIgnoreCase(before, " id ") || before == "ID ";
}

// Replaces the ids in a message of the validator's, which writes '7[%7]', <7> or "id 7".
std::string WithInputNames(std::string_view text, ir::Reporter& reporter) {
  std::string named;
  while (!text.empty()) {
    ir::Id id = 0;
    const size_t digits =
        std::from_chars(text.data(), text.data() + text.size(), id).ptr - text.data();
    const std::string_view number = text.substr(0, std::max<size_t>(digits, 1));
    text.remove_prefix(number.size());
    if (id == 0) {
      named += number;
    } else if (absl::ConsumePrefix(&text, absl::StrCat("[%", number, "]")) ||
               FollowsTheWordId(named)) {
      named += reporter.Name(id);
    } else if (named.ends_with('<') && absl::ConsumePrefix(&text, ">")) {
      named.pop_back();
      named += reporter.Name(id);
    } else {
      named += number;
    }
  }
  return named;
}

ir::Diagnostics Explain(const spv_diagnostic_t& error, ir::Words words, const ir::Module& module,
                        const Environment& environment) {
  // The validator appends the output's instruction, indented on a line of its own.
  std::string_view text = error.error;
  std::string_view shown;
  if (const size_t at = text.rfind("\n  "); error.position.index != 0 && at != text.npos) {
    shown = absl::StripAsciiWhitespace(text.substr(at));
    text = text.substr(0, at);
  }
  ir::Reporter reporter(module);
  std::string message = WithInputNames(text, reporter);
  std::ranges::replace(message, '\n', ' ');
  absl::RemoveExtraAsciiWhitespace(&message);
  const ir::Instruction* at = FindInstruction(words, error.position.index, module);
  if (at != nullptr && IsOwnFault(module, *at, message)) {
    reporter.Error(
        ir::Problem::kInternal, *at,
        absl::StrCat("what qptr made of this is not valid for ", environment.name, ": ", message),
        "this is a fault in qptr, not in the input; please report it with the input");
    return reporter.Finish();
  }
  message = absl::StrCat("invalid for ", environment.name, ": ", message);
  const std::string hint = "all that is not about pointers must be valid in the input";
  if (at == nullptr) return {{.message = message, .hint = hint, .instruction = std::string(shown)}};
  reporter.Error(ir::Problem::kMalformed, *at, message, hint);
  return reporter.Finish();
}

}  // namespace

ir::Diagnostics ValidateOutput(ir::Words words, const ir::Module& module,
                               const Environment& environment, const ValidatorFlags& flags) {
  spv_target_env tools_environment = SPV_ENV_UNIVERSAL_1_0;
  if (!spvParseTargetEnv(environment.name, &tools_environment)) {
    return {{.message = absl::StrCat("this SPIRV-Tools cannot validate for ", environment.name)}};
  }
  const ToolsContext context(spvContextCreate(tools_environment));
  const ToolsValidatorOptions validator(spvValidatorOptionsCreate());
  Configure(validator.get(), flags, module.limits);

  spv_const_binary_t binary{words.data(), words.size()};
  ToolsDiagnostic error;
  if (spvValidateWithOptions(context.get(), validator.get(), &binary, error.out()) == SPV_SUCCESS) {
    return {};
  }
  if (error.get() == nullptr) return {{.message = absl::StrCat("invalid for ", environment.name)}};
  return Explain(*error.get(), words, module, environment);
}

}  // namespace qptr
