// The points-to graph of a report, for Graphviz.

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "report/groups.h"
#include "report/phrases.h"
#include "report/render.h"

namespace qptr::report {
namespace {

// Graphviz reads backslash escapes and HTML entities in a quoted label.
std::string Escape(std::string_view text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

// A string for each line, joined by "+", since Graphviz limits the length of one.
std::string Box(const Memory& memory) {
  std::string label =
      absl::StrCat("\"", Escape(memory.name), ": ", Escape(DescribeWithVariables(memory)), "\\l\"");
  for (const Layout& layout : memory.views) {
    for (const Declaration& line : Declare(memory, layout)) {
      absl::StrAppend(&label, "\n    + \"", std::string(2 * line.depth, ' '), Escape(line.text));
      if (line.field && line.depth > 0) {
        const Field& field = layout[*line.field];
        absl::StrAppend(&label, "  // ", field.offset,
                        field.kind == Field::kCarrier ? ", carrier" : "");
      }
      absl::StrAppend(&label, "\\l\"");
    }
  }
  return label;
}

// The pointers that have the same roots, if they choose among them or one is a parameter.
void AppendGroup(const Report& report, const Group& group, size_t number, std::string& dot) {
  if (group.pointers.empty() || report.pointers[group.pointers.front()].roots.empty()) return;
  if (!group.IsChoice() && !report.pointers[group.pointers.front()].is_parameter) return;
  constexpr size_t kMostNames = 6;
  const size_t shown = std::min(group.pointers.size(), kMostNames);
  absl::StrAppend(&dot, "  p", number, " [shape=ellipse, label=\"");
  for (const size_t pointer : std::span(group.pointers).first(shown))
    absl::StrAppend(&dot, Escape(report.pointers[pointer].name), "\\n");
  if (group.pointers.size() > shown)
    absl::StrAppend(&dot, "and ", group.pointers.size() - shown, " more\\n");
  const bool has_address = std::ranges::any_of(
      group.pointers, [&](size_t pointer) { return report.pointers[pointer].may_be_address; });
  absl::StrAppend(&dot, has_address ? "or an address" : "", "\"];\n");
  for (const Target& target : group.targets) {
    if (!target.memory) continue;
    absl::StrAppend(&dot, "  p", number, " -> m", *target.memory, " [label=\"",
                    Escape(target.label), "\", style=dashed];\n");
  }
}

}  // namespace

std::string RenderDot(const Report& report) {
  std::string dot =
      absl::StrCat("digraph qptr {\n  label=\"", Escape(report.title), "\\n", Omissions(report),
                   "\";\n  rankdir=LR;\n  node [shape=box, fontname=monospace];\n");
  for (MemoryId id = 0; id < report.memories.size(); ++id) {
    const Memory& memory = report.memories[id];
    absl::StrAppend(&dot, "  m", id, " [", memory.is_pointee ? "style=rounded, " : "",
                    "label=", Box(memory), "];\n");
  }
  for (const Edge& edge : report.edges) {
    absl::StrAppend(&dot, "  m", edge.from, " -> m", edge.to, " [label=\"", Escape(edge.label),
                    "\"", edge.is_address ? "" : ", style=dashed", "];\n");
  }
  size_t number = 0;
  for (const Group& group : GroupByTargets(report)) AppendGroup(report, group, number++, dot);
  return dot + "}\n";
}

}  // namespace qptr::report
