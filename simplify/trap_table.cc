#include "simplify/trap_table.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace qptr::ir {
namespace {

// Each string is one of these words and its fields, between bars. The buffer has a set and a
// binding; a site has a code, a kind, a line, a file and a message.
constexpr std::string_view kBuffer = "qptr.trap-buffer", kSite = "qptr.trap";
constexpr size_t kSiteFields = 6, kLongestText = 4096;
// By kind, from 1.
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"abort", "stack-overflow", "out-of-bounds", "null", "misaligned"});

// As much of `text` as fits in a field, on one line.
std::string Field(std::string_view text) {
  std::string field(text.substr(0, kLongestText));
  std::ranges::replace_if(field, absl::ascii_iscntrl, ' ');
  return field;
}

std::optional<TrapSite> ParseSite(const std::vector<std::string_view>& fields) {
  if (fields.size() != kSiteFields || fields[0] != kSite) return std::nullopt;
  TrapSite site{.message = Field(fields[5]), .file = Field(fields[4])};
  if (!absl::SimpleAtoi(fields[1], &site.code) || !absl::SimpleAtoi(fields[3], &site.line))
    return std::nullopt;
  site.kind = TrapKindOf(std::ranges::find(kKindNames, fields[2]) - kKindNames.begin() + 1);
  return site;
}

}  // namespace

TrapKind TrapKindOf(uint32_t number) {
  return number - 1 < kKindNames.size() ? static_cast<TrapKind>(number) : TrapKind::kAbort;
}

std::string_view TrapKindName(TrapKind kind) { return kKindNames[Word(kind) - 1]; }

Instruction MakeTrap(Module& module, TrapKind kind, std::string_view message, uint32_t origin) {
  std::vector<uint32_t> operands = EncodeString(Field(message));
  operands.insert(operands.begin(), Word(kind));
  return module.Make(Op::QTrap, 0, 0, operands, origin);
}

std::optional<TrapTable> ReadTrapTable(const Module& module) {
  std::optional<TrapTable> table;
  for (const Instruction& string : module.strings) {
    if (string.op != Op::String) continue;
    const std::string_view text = DecodeString(string.operands());
    if (!text.starts_with(kSite)) continue;
    const std::vector<std::string_view> fields =
        absl::StrSplit(text, absl::MaxSplits('|', kSiteFields - 1));
    Descriptor buffer;
    if (fields.size() == 3 && fields[0] == kBuffer && absl::SimpleAtoi(fields[1], &buffer.set) &&
        absl::SimpleAtoi(fields[2], &buffer.binding)) {
      table = TrapTable{.buffer = buffer};
    } else if (std::optional<TrapSite> site = ParseSite(fields); site && table) {
      table->sites.push_back(*std::move(site));
    }
  }
  return table;
}

void WriteTrapTable(const TrapTable& table, Module& module) {
  const auto add = [&](const std::string& text) {
    module.strings.push_back(module.Make(Op::String, 0, module.NewId(), EncodeString(text)));
  };
  add(absl::StrCat(kBuffer, "|", table.buffer.set, "|", table.buffer.binding));
  for (const TrapSite& site : table.sites) {
    std::string file = Field(site.file);
    std::ranges::replace(file, '|', '?');
    add(absl::StrCat(kSite, "|", site.code, "|", TrapKindName(site.kind), "|", site.line, "|", file,
                     "|", Field(site.message)));
  }
}

}  // namespace qptr::ir
