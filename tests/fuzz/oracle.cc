#include "tests/fuzz/oracle.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/assembler.h"
#include "io/input.h"
#include "qptr/operands.h"
#include "spirv-tools/libspirv.hpp"
#include "tests/support/audit.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

using test::Words;

// SPIRV-Tools for a target, set up apart from the code under test.
class Tools {
 public:
  Tools(const std::string& environment, const Target& target) : tools_(Parse(environment)) {
    tools_.SetMessageConsumer([this](spv_message_level_t, const char*, const spv_position_t&,
                                     const char* message) { complaint_ = message; });
    options_.SetRelaxBlockLayout(target.relax_block_layout);
    options_.SetUniformBufferStandardLayout(target.uniform_buffer_standard_layout);
    options_.SetScalarBlockLayout(target.scalar_block_layout);
    options_.SetWorkgroupScalarBlockLayout(target.workgroup_scalar_block_layout);
    options_.SetSkipBlockLayout(target.skip_block_layout);
    options_.SetFriendlyNames(false);
  }

  bool Accepts(const Words& words) const {
    return !words.empty() && tools_.Validate(words.data(), words.size(), options_);
  }

  // Empty if the input is neither whole words nor assembly.
  Words WordsOf(std::string_view input) const {
    Words words;
    if (!IsBinary(input)) {
      tools_.Assemble(input.data(), input.size(), &words);
    } else if (input.size() % sizeof(uint32_t) == 0) {
      words = test::WordsOf(input);
    }
    return words;
  }

  const std::string& complaint() const { return complaint_; }

 private:
  static spv_target_env Parse(const std::string& name) {
    spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;
    if (!name.empty()) spvParseTargetEnv(name.c_str(), &environment);
    return environment;
  }

  spvtools::SpirvTools tools_;
  spvtools::ValidatorOptions options_;
  std::string complaint_;
};

std::string CheckDiagnostics(const Result& result) {
  bool has_error = false;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    if (diagnostic.message.empty()) return "a diagnostic has no message";
    if (diagnostic.problem == Problem::kOptions ||
        absl::StartsWith(diagnostic.message, "out of memory")) {
      return "the diagnostic is not about the input: " + diagnostic.message;
    }
    has_error = has_error || diagnostic.problem != Problem::kWarning;
  }
  if (result.ok() != has_error) return "";
  return has_error ? "there is both a module and an error" : "there is no module and no error";
}

// Leaves in `result` that of the last run, which is a validated one unless qptr fails before that.
std::string CheckResult(std::string_view input, const Options& options, Result& result) {
  result = LegalizeBytes(input, options);
  std::string finding = CheckDiagnostics(result);
  if (!finding.empty() || !result.ok()) return finding;

  if (!options.validate) {
    // A mistake that is not about pointers passes through, so this module may be invalid.
    const Words unvalidated = result.words;
    Options validating = options;
    validating.validate = true;
    finding = CheckResult(input, validating, result);
    if (!finding.empty() || !result.ok() || result.words == unvalidated) return finding;
    return "the output differs with and without validation";
  }
  const Tools tools(result.environment, options.target);
  if (!tools.Accepts(result.words)) return "the output is invalid: " + tools.complaint();
  return test::Audit(input, result.words, options);
}

const Diagnostic* FindMalformed(const Result& result) {
  const auto found =
      std::ranges::find(result.diagnostics, Problem::kMalformed, &Diagnostic::problem);
  return found == result.diagnostics.end() ? nullptr : &*found;
}

bool AppliesGroups(const Words& words) {
  bool applies = false;
  ir::grammar::ForEachInputInstruction(words, [&](const ir::Instruction& instruction) {
    applies |=
        instruction.op == ir::Op::GroupDecorate || instruction.op == ir::Op::GroupMemberDecorate;
  });
  return applies;
}

// Whether the diagnostic is about a rule of the specification that spirv-val does not check.
bool ValidatorMisses(const Diagnostic& diagnostic, const Words& input) {
  struct Gap {
    std::string_view instruction, message;
  };
  constexpr Gap kGaps[] = {
      {"OpFunction ", "does not have as many parameters as its type"},
      {"OpFunctionCall", "is not a value"},  // A function as an argument.
      {"PtrAccessChain", "is no integer"},   // The Element operand.
      {"OpMemberDecorateString", "is not an OpTypeStruct"},
      {"OpMemberDecorateString", "has no member"},
      {"OpGroup", ""},  // A decoration that does not suit one of the group's targets.
  };
  // It looks for decorations that clash only among those that are applied directly.
  if (absl::StrContains(diagnostic.message, "' decorated with ") && AppliesGroups(input))
    return true;
  return std::ranges::any_of(kGaps, [&](const Gap& gap) {
    return absl::StrContains(diagnostic.instruction, gap.instruction) &&
           absl::StrContains(diagnostic.message, gap.message);
  });
}

std::string CheckValidIsTaken(std::string_view input, Options options, const Result& result) {
  if (const Diagnostic* malformed = FindMalformed(result)) {
    const Tools tools(result.environment, options.target);
    const Words words = tools.WordsOf(input);
    if (ValidatorMisses(*malformed, words) || !tools.Accepts(words)) return "";
    return absl::StrCat("a valid input is called malformed: ", malformed->message, "\n  ",
                        malformed->instruction);
  }
  if (!result.ok()) return "";
  options.validate = true;
  options.target.environment = result.environment;
  options.model = {};  // The output's memory is that of plain SPIR-V.
  const Result again = Legalize(result.words, options);
  const Diagnostic* malformed = FindMalformed(again);
  if (malformed == nullptr) return "";
  return absl::StrCat("the output, as an input, is called malformed: ", malformed->message, "\n  ",
                      malformed->instruction);
}

// qptr takes all the assembly that SPIRV-Tools takes, and makes the same words of it.
std::string CheckAssembler(std::string_view text) {
  // To SPIRV-Tools, %010 is %8. To qptr it is a name.
  if (IsBinary(text) || !CheckText(text).empty() || absl::StrContains(text, "%0")) return "";
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer([](auto&&...) {});
  Words expected;
  if (!tools.Assemble(absl::StrCat(text, "\n"), &expected,
                      SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS)) {
    return "";
  }
  ir::Module module;
  const ir::Diagnostics faults = Assemble(text, module);
  if (faults.empty()) return module.input == expected ? "" : "SPIRV-Tools assembles other words";
  if (faults.front().problem == ir::Problem::kLimit) return "";
  return "SPIRV-Tools takes this assembly: " + faults.front().message;
}

std::string WithFlags(const std::string& finding, const Options& options) {
  return finding.empty() ? "" : absl::StrCat(finding, "\n  flags:", FlagsOf(options));
}

}  // namespace

std::string CheckAnyInput(std::string_view input) {
  const Options options = OptionsOf(input);
  Result result;
  const std::string finding = CheckResult(input, options, result);
  return finding.empty() ? CheckAssembler(input) : WithFlags(finding, options);
}

std::string CheckModule(std::string_view input) {
  const Options options = OptionsOf(input);
  Result result;
  std::string finding = CheckResult(input, options, result);
  if (finding.empty()) finding = CheckValidIsTaken(input, options, result);
  return finding.empty() ? CheckAssembler(input) : WithFlags(finding, options);
}

void AbortOnFinding(const std::string& finding) {
  if (finding.empty()) return;
  std::fprintf(stderr, "finding: %s\n", finding.c_str());
  std::abort();
}

}  // namespace qptr::fuzz
