#include "io/assembly.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/assembler.h"
#include "io/spirv_tools.h"
#include "qptr/grammar.h"
#include "qptr/reader.h"

namespace qptr {
namespace {

// The comments before the first instruction, and the rest.
struct Parts {
  std::optional<uint32_t> version;
  std::string_view body;
};

std::optional<uint32_t> ParseVersionComment(std::string_view comment) {
  comment = absl::StripAsciiWhitespace(comment);
  if (!absl::ConsumePrefix(&comment, "Version:")) return std::nullopt;
  const Environment* universal =
      FindEnvironment(absl::StrCat("spv", absl::StripAsciiWhitespace(comment)));
  return universal == nullptr ? std::nullopt : std::optional(universal->version);
}

Parts SplitHeader(std::string_view text) {
  Parts parts{.body = absl::StripLeadingAsciiWhitespace(text)};
  while (absl::ConsumePrefix(&parts.body, ";")) {
    const std::string_view comment = parts.body.substr(0, parts.body.find('\n'));
    if (!parts.version) parts.version = ParseVersionComment(comment);
    parts.body = absl::StripLeadingAsciiWhitespace(parts.body.substr(comment.size()));
  }
  return parts;
}

ir::Diagnostics CheckStart(std::string_view text, std::string_view body) {
  if (body.empty()) return {{.message = "the input is empty but for comments"}};
  if (body.starts_with("Op") || body.starts_with('%') || body.starts_with('!')) return {};
  if (absl::StrContains(text, "#version") || absl::StrContains(text, "void main")) {
    return {{.message = "the input looks like GLSL or other shader source, not SPIR-V",
             .hint = "compile it to SPIR-V first, with glslang for example"}};
  }
  const std::string_view header = text.substr(0, text.size() - body.size());
  const std::string_view start = body.substr(0, std::min<size_t>(body.find_first_of("\r\n"), 40));
  return {{.message = absl::StrCat("the input is not SPIR-V: it has no magic number, and '", start,
                                   "' starts no instruction of assembly or of qptr's IR"),
           .line = static_cast<uint32_t>(std::ranges::count(header, '\n') + 1)}};
}

}  // namespace

ir::Diagnostics ReadAssembly(std::string_view text, const Environment* target, ir::Module& module) {
  const Parts parts = SplitHeader(text);
  ir::Diagnostics diagnostics = CheckStart(text, parts.body);
  if (diagnostics.empty()) diagnostics = Assemble(text, module);
  if (!diagnostics.empty()) return diagnostics;

  if (target != nullptr) module.input[ir::grammar::kVersionWord] = target->version;
  diagnostics = ir::ReadOwnInput(module);
  if (diagnostics.empty() && target == nullptr) {
    // spirv-as ignores the comment, so it is often older than what was edited in below it.
    module.version = std::max(parts.version.value_or(0), ir::MinimumVersion(module));
  }
  return diagnostics;
}

ir::Diagnostics Disassemble(ir::Words words, std::string& text) {
  const ToolsContext context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  ToolsText assembly;
  ToolsDiagnostic error;
  if (spvBinaryToText(context.get(), words.data(), words.size(),
                      SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT,
                      assembly.out(), error.out()) != SPV_SUCCESS) {
    return {{.message = absl::StrCat("the module cannot be written as assembly: ",
                                     error.get() == nullptr ? "it is malformed" : error->error)}};
  }
  text.assign(assembly->str, assembly->length);
  return {};
}

}  // namespace qptr
