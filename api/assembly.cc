#include "api/assembly.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "api/spirv_tools.h"
#include "qptr/grammar.h"
#include "qptr/reader.h"

namespace qptr {
namespace {

constexpr size_t kHeaderWords = 5, kVersionWord = 1;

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

struct Ids {
  std::vector<std::string_view> named;  // Each once, without its %.
  bool any_numeric = false;
};

bool IsIdCharacter(char character) { return absl::ascii_isalnum(character) || character == '_'; }

Ids FindIds(std::string_view text) {
  Ids ids;
  absl::flat_hash_set<std::string_view> seen;
  for (size_t at = 0; at < text.size();) {
    const char character = text[at++];
    if (character == ';') {
      at = text.find('\n', at);
    } else if (character == '"') {
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      ++at;
    } else if (character == '%') {
      const size_t start = at;
      while (at < text.size() && IsIdCharacter(text[at])) ++at;
      const std::string_view name = text.substr(start, at - start);
      if (std::ranges::all_of(name, absl::ascii_isdigit)) {
        ids.any_numeric = true;
      } else if (seen.insert(name).second) {
        ids.named.push_back(name);
      }
    }
  }
  return ids;
}

ir::Diagnostics Assemble(std::string_view text, bool keep_numbers, std::vector<uint32_t>& words) {
  const ToolsContext context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  const uint32_t options = keep_numbers ? SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS
                                        : SPV_TEXT_TO_BINARY_OPTION_NONE;
  ToolsBinary binary;
  ToolsDiagnostic error;
  if (spvTextToBinaryWithOptions(context.get(), text.data(), text.size(), options, binary.out(),
                                 error.out()) == SPV_SUCCESS) {
    words.assign(binary->code, binary->code + binary->wordCount);
    return {};
  }
  if (error.get() == nullptr) return {{.message = "the assembly is cut off or malformed"}};
  return {{.message = error->error, .line = static_cast<uint32_t>(error->position.line + 1)}};
}

// The assembler does not tell which number it gave a name. So each name is also assembled in an
// instruction of its own after the module's last, and its number read from there.
ir::Diagnostics AssembleWithSpellings(std::string_view text, std::vector<uint32_t>& words,
                                      std::vector<std::string>& spellings) {
  constexpr uint32_t kProbe = 2 << 16 | ir::Word(spv::Op::OpBranch);
  const Ids ids = FindIds(text);
  std::string probed(text);
  for (const std::string_view name : ids.named) absl::StrAppend(&probed, "\nOpBranch %", name);
  probed += '\n';

  const size_t probe_words = 2 * ids.named.size();
  if (!Assemble(probed, ids.any_numeric, words).empty() ||
      words.size() < kHeaderWords + probe_words) {
    // The probes must not show in the message.
    return Assemble(absl::StrCat(text, "\n"), ids.any_numeric, words);
  }
  const size_t end = words.size() - probe_words;
  for (size_t index = 0; index < ids.named.size(); ++index) {
    const ir::Id id = words[end + 2 * index + 1];
    // Names take the lowest free numbers. One such as %0x7fffffff is a number itself.
    if (words[end + 2 * index] != kProbe || id > text.size()) continue;
    if (id >= spellings.size()) spellings.resize(id + 1);
    spellings[id] = ids.named[index];
  }
  words.resize(end);
  return {};
}

}  // namespace

ir::Diagnostics ReadAssembly(std::string_view text, const Environment* target, ir::Module& module) {
  const Parts parts = SplitHeader(text);
  std::vector<uint32_t> words;
  ir::Diagnostics diagnostics = CheckStart(text, parts.body);
  if (diagnostics.empty()) diagnostics = AssembleWithSpellings(text, words, module.spellings);
  if (!diagnostics.empty()) return diagnostics;

  if (target != nullptr) words[kVersionWord] = target->version;
  diagnostics = ir::ReadSpirv(words, module);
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
