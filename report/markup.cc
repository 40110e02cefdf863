#include "report/markup.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace qptr::report {

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string MemoryAnchor(MemoryId memory) { return absl::StrCat("m", memory); }

std::string FieldAnchor(MemoryId memory, size_t view, size_t field) {
  return absl::StrCat("m", memory, "-", view, "-", field);
}

std::string PointerAnchor(size_t pointer) { return absl::StrCat("p", pointer); }
std::string GroupAnchor(size_t group) { return absl::StrCat("g", group); }
std::string LineAnchor(Line line) { return absl::StrCat("L", line); }

std::string Link(std::string_view anchor, std::string_view text) {
  return absl::StrCat("<a href=\"#", anchor, "\">", EscapeHtml(text), "</a>");
}

std::string Chip(std::string_view style, std::string_view text, std::string_view tip) {
  return absl::StrCat("<span class=\"chip ", style, tip.empty() ? "" : "\" title=\"",
                      EscapeHtml(tip), "\">", EscapeHtml(text), "</span> ");
}

std::string Dim(std::string_view text) {
  return text.empty() ? "" : absl::StrCat("<span class=\"dim\">", EscapeHtml(text), "</span> ");
}

std::string Fold(const Folding& folding, absl::FunctionRef<std::string(size_t)> item) {
  const size_t total = std::max(folding.total, folding.listed);
  // One item takes no more room than the words that would hide it.
  const size_t shown = folding.listed <= folding.shown + 1 ? folding.listed : folding.shown;
  const bool folds = shown < folding.listed;
  std::string html;
  for (size_t at = 0; at < shown; ++at) html += item(at);
  if (folds) absl::StrAppend(&html, "<details><summary>", total - shown, " more</summary>");
  for (size_t at = shown; at < folding.listed; ++at) html += item(at);
  if (total > folding.listed)
    html += Dim(absl::StrCat(total - folding.listed, " left out, past the report's limits"));
  return folds ? html + "</details>" : html;
}

}  // namespace qptr::report
