// A report as C declarations, with the reasons in comments.

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/phrases.h"
#include "report/render.h"

namespace qptr::report {
namespace {

constexpr size_t kCommentColumn = 36;

std::string Quote(const Report& report, Line line) {
  const auto found = report.listing.find(line);
  return found != report.listing.end() ? absl::StrCat("#", line, "  ", found->second)
                                       : "generated code";
}

void AppendReasons(const Report& report, const Field& field, std::string& text) {
  const std::string lead = std::string(2 * field.depth + 4, ' ') + "// ";
  if (field.kind == Field::kCarrier) absl::StrAppend(&text, lead, Dispute(field), "\n");
  if (field.has_conflict) absl::StrAppend(&text, lead, "the next two conflict\n");
  for (const Access& access : std::span(field.accesses).first(field.example_count)) {
    absl::StrAppend(&text, lead, Describe(access), ": ", Quote(report, access.line), "\n");
    if (access.cost != Cost::kDirect) {
      absl::StrAppend(&text, lead, "  cost: ", Explain(access.cost), "\n");
    }
  }
  if (field.access_count > field.example_count) {
    absl::StrAppend(&text, lead, Count(field.access_count - field.example_count, "more access"),
                    "\n");
  }
}

void AppendMemory(const Report& report, const Memory& memory, std::string& text) {
  absl::StrAppend(&text, "\n// ", memory.name, ": ", DescribeWithVariables(memory), "\n");
  for (size_t view = 0; view < memory.views.size(); ++view) {
    if (view > 0) absl::StrAppend(&text, "// View ", view, " of the same bytes:\n");
    for (const Declaration& declaration : Declare(memory, memory.views[view])) {
      std::string line = std::string(2 * declaration.depth, ' ') + declaration.text;
      const Field* field = declaration.field ? &memory.views[view][*declaration.field] : nullptr;
      if (field != nullptr && (field->depth > 0 || !field->dimensions.empty())) {
        line.resize(std::max(line.size() + 2, kCommentColumn), ' ');
        absl::StrAppend(&line, "// ", Placement(*field));
      }
      absl::StrAppend(&text, line, "\n");
      if (field != nullptr) AppendReasons(report, *field, text);
    }
  }
}

void AppendCitations(const Report& report, std::string_view role, const Citations& citations,
                     std::string& text) {
  const size_t shown = std::min(citations.lines.size(), kShownItems);
  for (const Line line : std::span(citations.lines).first(shown)) {
    absl::StrAppend(&text, "//     ", role, " ", Quote(report, line), "\n");
  }
  if (citations.count > shown) {
    absl::StrAppend(&text, "//     and ", citations.count - shown, " more\n");
  }
}

void AppendPointer(const Report& report, const Pointer& pointer, std::string& text) {
  std::vector<std::string> values;
  const auto add = [&](const Pointer::Root& root) {
    values.push_back(absl::StrCat(Label(root, pointer), " at ", Describe(root.offsets)));
  };
  const size_t shown = std::min(pointer.roots.size(), kShownItems);
  std::ranges::for_each(std::span(pointer.roots).first(shown), add);
  if (pointer.root_count > shown) values.push_back(Count(pointer.root_count - shown, "more root"));
  if (pointer.pointee && pointer.root_count == 0) add(*pointer.pointee);
  for (const std::string& value : OtherValues(pointer)) values.push_back(value);
  absl::StrAppend(&text, "// ", pointer.name, " (", NameOf(pointer.form), ")",
                  values.empty() ? "" : " -> ", absl::StrJoin(values, " | "));
  if (pointer.pointee && pointer.root_count != 0) {
    absl::StrAppend(&text, "; as ", pointer.pointee->name, " at ",
                    Describe(pointer.pointee->offsets));
  }
  if (pointer.alignment != 0) absl::StrAppend(&text, "; aligned to ", pointer.alignment);
  absl::StrAppend(&text, "\n");
  const bool is_integer = pointer.form >= Pointer::kIndex && pointer.form <= Pointer::kTagged;
  if (!is_integer || !pointer.base.empty()) return;
  absl::StrAppend(&text, "//     cost: ", Explain(pointer), "\n//     made by ",
                  Quote(report, pointer.line), "\n");
  AppendCitations(report, "from", pointer.sources, text);
  if (StartsTag(pointer)) AppendCitations(report, "switches in", pointer.accesses, text);
}

}  // namespace

std::string RenderText(const Report& report) {
  std::string text =
      absl::StrCat("// ", report.title, "\n// ", absl::StrJoin(Summary(report), ", "), "\n");
  if (const std::string omissions = Omissions(report); !omissions.empty()) {
    absl::StrAppend(&text, "// ", omissions, "\n");
  }
  for (const Memory& memory : report.memories) AppendMemory(report, memory, text);
  if (!report.cycles.empty()) absl::StrAppend(&text, "\n// Recursive types\n");
  for (const Cycle& cycle : report.cycles) {
    absl::StrAppend(&text, "//");
    for (const MemoryId id : cycle) absl::StrAppend(&text, " ", report.memories[id].name);
    absl::StrAppend(&text, "\n");
  }
  if (!std::ranges::all_of(report.edges, &Edge::is_address)) {
    absl::StrAppend(&text, "\n// ", kStoredPointers, "\n");
  }
  for (const Edge& edge : report.edges) {
    if (edge.is_address) continue;
    absl::StrAppend(&text, "// ", report.memories[edge.from].name, " may hold one into ",
                    report.memories[edge.to].name, ": ", Quote(report, edge.line), "\n");
  }
  if (!report.pointers.empty()) absl::StrAppend(&text, "\n// Pointers\n");
  for (const Pointer& pointer : report.pointers) AppendPointer(report, pointer, text);
  return text;
}

}  // namespace qptr::report
