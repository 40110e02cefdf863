// The points-to graph of a report, for Graphviz.

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "report/phrases.h"
#include "report/render.h"

namespace qptr::report {
namespace {

// Graphviz reads backslash escapes and HTML entities in a quoted label.
std::string Escape(std::string_view text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

// A string for each line, joined by "+", since Graphviz limits the length of one.
std::string Label(const Memory& memory) {
  std::string label =
      absl::StrCat("\"", Escape(memory.name), ": ", Escape(Describe(memory)), "\\l\"");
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

}  // namespace

std::string RenderDot(const Report& report) {
  std::string dot =
      absl::StrCat("digraph qptr {\n  label=\"", Escape(report.title), "\\n", Omissions(report),
                   "\";\n  rankdir=LR;\n  node [shape=box, fontname=monospace];\n");
  for (MemoryId id = 0; id < report.memories.size(); ++id) {
    const Memory& memory = report.memories[id];
    absl::StrAppend(&dot, "  m", id, " [", memory.is_pointee ? "style=rounded, " : "",
                    "label=", Label(memory), "];\n");
  }
  for (const Edge& edge : report.edges) {
    absl::StrAppend(&dot, "  m", edge.from, " -> m", edge.to, " [label=\"", Escape(edge.label),
                    "\"", edge.is_address ? "" : ", style=dashed", "];\n");
  }
  for (size_t number = 0; number < report.pointers.size(); ++number) {
    const Pointer& pointer = report.pointers[number];
    if (!StartsTag(pointer)) continue;
    absl::StrAppend(&dot, "  p", number, " [shape=ellipse, label=\"", Escape(pointer.name),
                    pointer.may_be_address ? "\\nor an address" : "", "\"];\n");
    for (const Pointer::Root& root : pointer.roots) {
      if (!root.memory) continue;
      absl::StrAppend(&dot, "  p", number, " -> m", *root.memory, " [label=\"",
                      Describe(root.offsets), "\", style=dashed];\n");
    }
  }
  return dot + "}\n";
}

}  // namespace qptr::report
