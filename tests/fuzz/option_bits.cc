#include "tests/fuzz/option_bits.h"

#include <charconv>
#include <cstring>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/models.h"
#include "io/input.h"

namespace qptr::fuzz {
namespace {

using Flow = ProvenanceModel::Flow;

constexpr const char* kEnvironments[8] = {"",          "vulkan1.2", "vulkan1.3", "vulkan1.4",
                                          "vulkan1.1", "vulkan1.0", "spv1.6",    "spv1.3"};

// In millions of steps. The default would let the validator take a fuzzer's whole timeout.
constexpr uint32_t kValidationWork = 50;

uint32_t OptionBits(std::string_view input) {
  uint32_t bits = 0;
  if (IsBinary(input)) {
    const size_t at = kOptionsWord * sizeof(bits);
    if (input.size() >= at + sizeof(bits)) std::memcpy(&bits, &input[at], sizeof(bits));
  } else if (const size_t at = input.rfind(kOptionsComment); at != input.npos) {
    const std::string_view number = input.substr(at + kOptionsComment.size());
    std::from_chars(number.data(), number.data() + number.size(), bits);
  }
  return bits;
}

}  // namespace

std::vector<std::string> NarrowCapabilities() {
  return {"Int8", "Int16", "StorageBuffer8BitAccess", "StorageBuffer16BitAccess"};
}

Options OptionsOf(std::string_view input) {
  const uint32_t bits = OptionBits(input);
  const auto has = [bits](OptionBit bit) { return (bits & bit) != 0; };
  const DefaultLayout decorated = has(kStd140) ? DefaultLayout::kStd140 : DefaultLayout::kC;
  const Flow closer = has(kCallSites) ? Flow::kCallSites : Flow::kInclusion;
  return {
      .interface = has(kRecover) ? Interface::kRecover : Interface::kKeep,
      .pointers = has(kUntyped) ? Pointers::kUntyped : Pointers::kTyped,
      .model = {.pointer_size = has(kSmallPointers) ? 4U : 8U,
                .bool_size = has(kSmallBools) ? 1U : 4U,
                .default_layout = has(kStd430) ? DefaultLayout::kStd430 : decorated},
      .target = {.environment = kEnvironments[bits / kEnvironmentUnit % std::size(kEnvironments)],
                 .relax_block_layout = has(kRelaxedLayout),
                 .uniform_buffer_standard_layout = has(kUniformStandardLayout),
                 .scalar_block_layout = has(kScalarLayout),
                 .workgroup_scalar_block_layout = has(kWorkgroupScalarLayout),
                 .skip_block_layout = has(kSkipLayout)},
      .limits = {.validation_work = kValidationWork},
      .validate = !has(kSkipValidation),
      .allowed_capabilities =
          has(kNarrowStorage) ? NarrowCapabilities() : std::vector<std::string>(),
      .arguments = has(kAddresses) ? Arguments::kAddresses : Arguments::kBindings,
      .strip_reflection = has(kStripReflection),
      .stack_size = has(kStack) ? std::optional(kStackSize) : std::nullopt,
      .trap_buffer = has(kTrapRecord) ? std::optional(kTrapBuffer) : std::nullopt,
      .provenance = {has(kUnification) ? Flow::kUnification : closer, !has(kNoFields)},
      .checks = has(kChecks) ? Checks::kBounds : Checks::kNone,
  };
}

uint32_t BitsFor(const Options& options) {
  const std::string wanted = FlagsOf(options) + " ";
  const auto comment = [](uint32_t bits) { return absl::StrCat(kOptionsComment, bits, "\n"); };
  // Each bit, and each environment, stands for one flag.
  const auto if_wanted = [&](uint32_t bits) {
    const std::string flag = FlagsOf(OptionsOf(comment(bits)));
    return !flag.empty() && absl::StrContains(wanted, flag + " ") ? bits : 0;
  };
  uint32_t bits = 0;
  for (uint32_t bit = 1; bit < kEnvironmentUnit; bit *= 2) bits |= if_wanted(bit);
  for (uint32_t bit = kAddresses; bit < kUnification; bit *= 2) bits |= if_wanted(bit);
  for (uint32_t number = 1; number < std::size(kEnvironments); ++number)
    bits |= if_wanted(number * kEnvironmentUnit);
  if (options.provenance.flow == Flow::kUnification) bits |= kUnification;
  if (options.provenance.flow == Flow::kCallSites) bits |= kCallSites;
  if (!options.provenance.has_fields) bits |= kNoFields;
  return bits | if_wanted(kChecks);
}

std::string CommentFor(const Options& options) {
  return absl::StrCat(kOptionsComment, BitsFor(options), "\n");
}

std::string FlagsOf(const Options& options) {
  const Target& target = options.target;
  std::string flags = target.environment.empty() ? "" : " --target-env=" + target.environment;
  const auto add = [&](bool given, const char* flag) {
    if (given) absl::StrAppend(&flags, " ", flag);
  };
  add(options.interface == Interface::kRecover, "--interface=recover");
  add(!options.validate, "--skip-validation");
  add(options.pointers == Pointers::kUntyped, "--pointers=untyped");
  add(target.scalar_block_layout, "--scalar-block-layout");
  add(target.uniform_buffer_standard_layout, "--uniform-buffer-standard-layout");
  add(target.relax_block_layout, "--relax-block-layout");
  add(target.workgroup_scalar_block_layout, "--workgroup-scalar-block-layout");
  add(target.skip_block_layout, "--skip-block-layout");
  add(options.model.pointer_size == 4, "--pointer-size=4");
  add(options.model.bool_size == 1, "--bool-size=1");
  add(options.model.default_layout == DefaultLayout::kStd430, "--default-layout=std430");
  add(options.model.default_layout == DefaultLayout::kStd140, "--default-layout=std140");
  add(options.arguments == Arguments::kAddresses, "--arguments=addresses");
  add(options.strip_reflection, "--strip-reflection");
  if (options.provenance != ProvenanceModel())
    absl::StrAppend(&flags, " --provenance=", NameOf(options.provenance));
  add(options.checks == Checks::kBounds, "--checks=bounds");
  if (options.stack_size) absl::StrAppend(&flags, " --stack-size=", *options.stack_size);
  if (const auto& at = options.trap_buffer)
    absl::StrAppend(&flags, " --trap-buffer=", at->set, ",", at->binding);
  if (!options.allowed_capabilities.empty()) {
    absl::StrAppend(&flags,
                    " --allow-capabilities=", absl::StrJoin(options.allowed_capabilities, ","));
  }
  return flags;
}

}  // namespace qptr::fuzz
