#include "report/listing.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "report/markup.h"
#include "report/phrases.h"

namespace qptr::report {
namespace {

constexpr size_t kShownLinksBack = 3;
// A browser lays out only the blocks that are near its window.
constexpr size_t kLinesOfBlock = 100;

// A word ends at a space, unless that is inside a string.
size_t WordLength(std::string_view text) {
  bool is_quoted = false;
  size_t at = 0;
  for (; at < text.size() && (is_quoted || text[at] != ' '); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (is_quoted && text[at] == '\\') ++at;
  }
  return std::clamp<size_t>(at, 1, text.size());
}

}  // namespace

std::string_view FunctionStartedBy(std::string_view instruction) {
  const std::string_view result = instruction.substr(0, instruction.find(' '));
  return instruction.substr(result.size()).starts_with(" = OpFunction ") ? result : "";
}

std::string Listing::Cite(Line line, const Referrer& from) {
  if (!report_.listing.contains(line)) return "";
  if (cited_.emplace(line, from.anchor).second) referrers_[line].push_back(from);
  return Link(LineAnchor(line), absl::StrCat("#", line)) + " ";
}

std::string Listing::Quote(Line line) const {
  const auto found = report_.listing.find(line);
  if (found == report_.listing.end()) return "";
  std::string html = "<code>";
  for (std::string_view rest = found->second; !rest.empty();) {
    const std::string_view word = rest.substr(0, WordLength(rest));
    rest.remove_prefix(word.size());
    const auto definition =
        word.starts_with('%') ? report_.definitions.find(word) : report_.definitions.end();
    const bool is_operand = definition != report_.definitions.end() && !rest.starts_with(" = ");
    html += is_operand ? Link(LineAnchor(definition->second), word) : EscapeHtml(word);
  }
  return html + "</code>";
}

std::string Listing::RenderLine(Line line) const {
  const std::string& text = report_.listing.at(line);
  const std::string_view style = !FunctionStartedBy(text).empty() ? " function"
                                 : text.ends_with(" = OpLabel")   ? " label"
                                                                  : "";
  std::string html = absl::StrCat("<div class=\"line", style, "\" id=\"", LineAnchor(line),
                                  "\"><b>", line, "</b>", Quote(line));
  if (const auto found = referrers_.find(line); found != referrers_.end()) {
    std::vector<Referrer> referrers = found->second;
    std::ranges::stable_partition(referrers, &Referrer::is_first);
    html += Fold({kShownLinksBack, referrers.size()},
                 [&](size_t at) { return " " + Link(referrers[at].anchor, referrers[at].label); });
  }
  return html + "</div>\n";
}

std::string Listing::Render() const {
  std::string html = "<div class=\"block\">";
  size_t next = 1, count = 0;
  const auto skip_to = [&](size_t line) {
    if (line > next)
      absl::StrAppend(&html, "<p>", Dim(Count(line - next, "instruction") + " left out"), "</p>");
    next = line + 1;
  };
  for (const auto& [line, text] : report_.listing) {
    if (++count % kLinesOfBlock == 0) html += "</div><div class=\"block\">";
    skip_to(line);
    html += RenderLine(line);
  }
  skip_to(report_.totals.instructions + 1);
  return html + "</div>";
}

}  // namespace qptr::report
