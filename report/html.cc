// A report as one page that has no script and loads nothing. All its links are to anchors.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/phrases.h"
#include "report/render.h"
#include "report/svg.h"

namespace qptr::report {
namespace {

constexpr size_t kMostLinksOfLine = 6;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --dim: #5d6878;
  --rule: #d5dae2; --link: #1a5fb4; --value: #dbe9fb; --pointer: #d6f2dd; --carrier: #ffe0b8;
  --tagged: #eddcfb; --mark: #fff3b0 }
@media (prefers-color-scheme: dark) { :root { --page: #14171c; --card: #1d222a; --ink: #e3e7ee;
  --dim: #a3adbb; --rule: #39414e; --link: #8ab8f5; --value: #243b5a; --pointer: #21452e;
  --carrier: #5c3d14; --tagged: #452c5e; --mark: #544a12 } }
* { box-sizing: border-box }
body { margin: 0; height: 100vh; display: grid; grid-template: minmax(0, 1fr) / minmax(0, 3fr) minmax(0, 2fr);
  background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif }
@media (max-width: 900px) { body { grid-template: minmax(0, 3fr) minmax(0, 2fr) / minmax(0, 1fr) } }
main, aside { overflow: auto; padding: 0 20px 20px; scroll-padding-top: 30vh }
aside { background: var(--card); border-left: 1px solid var(--rule) }
h1 { font-size: 19px; margin: 16px 0 8px; overflow-wrap: anywhere }
h2 { font-size: 15px; margin: 18px 0 8px }
h3 { font: 600 14px ui-monospace, monospace; margin: 0 8px 0 0; display: inline }
p { margin: 4px 0 }
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
svg a:hover { text-decoration: none }
section { background: var(--card); border: 1px solid var(--rule); border-radius: 8px;
  padding: 10px 14px; margin: 0 0 10px; overflow-x: auto }
table { border-collapse: collapse; width: 100% }
td, th { text-align: left; vertical-align: top; padding: 1px 12px 1px 0; font-size: 12.5px }
.fields td:nth-child(1) { width: 30% } .fields td:nth-child(2) { width: 20% }
.pointers :is(td, th):nth-child(4) { text-align: center }
.pointers td { border-top: 1px solid var(--rule); padding-block: 3px }
code, .line, svg text { font: 11.6px/1.6 ui-monospace, monospace }
code, .line { white-space: pre }
.dim { color: var(--dim) }
.place { white-space: nowrap }
.chip { display: inline-block; padding: 0 8px; border-radius: 9px; font-size: 12px;
  background: var(--rule); white-space: nowrap }
.chip.value { background: var(--value) } .chip.pointer { background: var(--pointer) }
.chip.carrier { background: var(--carrier) } .chip.tagged { background: var(--tagged) }
.line b { display: inline-block; min-width: 4ch; margin-right: 2ch; text-align: right;
  font-weight: 400; color: var(--dim) }
.line a { margin-left: 1ch; padding: 0 5px; border-radius: 7px; background: var(--page) }
:target { background: var(--mark) }
svg { display: block; margin: 4px 0 }
svg text, marker path { fill: var(--ink) }
svg .dim { fill: var(--dim) }
svg .label { text-anchor: middle; paint-order: stroke; stroke: var(--card); stroke-width: 4px }
rect { fill: var(--value); stroke: var(--dim) }
rect.pointer { fill: var(--pointer) } rect.carrier { fill: var(--carrier) }
rect.tagged { fill: var(--tagged) } rect.padding { fill: var(--page); stroke: var(--rule) }
rect.large, .logical { stroke-dasharray: 5 3 }
a:hover rect { stroke-width: 2 }
.ticks { stroke: var(--dim) }
.arrow { fill: none; stroke: var(--ink); stroke-width: 1.2; marker-end: url(#arrow) }
</style>
)";

std::string Link(std::string_view anchor, std::string_view text) {
  return absl::StrCat("<a href=\"#", anchor, "\">", EscapeHtml(text), "</a>");
}

std::string Chip(std::string_view style, std::string_view text, std::string_view tip = "") {
  return absl::StrCat("<span class=\"chip ", style, "\" title=\"", EscapeHtml(tip), "\">",
                      EscapeHtml(text), "</span> ");
}

class Page {
 public:
  explicit Page(const Report& report) : report_(report) {}

  std::string Render() && {
    const std::string title = EscapeHtml(report_.title);
    Add(kHead, "<title>", title, " - qptr</title></head>\n<body><main><h1>", title, "</h1><p>");
    for (const std::string& count : Summary(report_)) Add(Chip("", count));
    Add("</p><p class=\"dim\">", Omissions(report_), "</p>\n");
    if (const std::string graph = DrawGraph(report_); !graph.empty()) {
      Add("<h2>Points-to graph</h2><section id=\"graph\">", graph, "</section>\n");
    }
    AddMemories();
    AddCosts();
    AddCycles();
    AddStoredPointers();
    AddPointers();
    Add("</main>\n");
    AddListing();
    Add("</body></html>\n");
    return std::move(html_);
  }

 private:
  // What a line of the listing links back to.
  struct Referrer {
    std::string anchor;
    std::string_view label;
  };

  template <typename... Pieces>
  void Add(const Pieces&... pieces) {
    absl::StrAppend(&html_, pieces...);
  }

  // A link to a line, which gets one back.
  std::string Cite(Line line, const Referrer& from) {
    if (!report_.listing.contains(line)) return "";
    std::vector<Referrer>& referrers = referrers_[line];
    if (referrers.size() < kMostLinksOfLine &&
        std::ranges::count(referrers, from.anchor, &Referrer::anchor) == 0) {
      referrers.push_back(from);
    }
    return Link(absl::StrCat("L", line), absl::StrCat("#", line)) + " ";
  }

  void AddMemories() {
    if (report_.memories.empty()) return;
    Add("<h2>Memory ", Chip("value", "value"), Chip("pointer", "pointer"),
        Chip("carrier", "carrier"), "</h2>\n");
    for (MemoryId id = 0; id < report_.memories.size(); ++id) {
      const Memory& memory = report_.memories[id];
      Add("<section id=\"", MemoryAnchor(id), "\"><h3>", EscapeHtml(memory.name), "</h3>",
          Cite(memory.line, {MemoryAnchor(id), "layout"}), "<span class=\"dim\">",
          EscapeHtml(Describe(memory)), "</span>\n");
      for (size_t view = 0; view < memory.views.size(); ++view) {
        if (view > 0) Add("<p class=\"dim\">View ", view, " of the same bytes</p>");
        Add(DrawByteMap(report_, id, view));
        AddDeclarations(id, view);
      }
      Add("</section>\n");
    }
  }

  void AddDeclarations(MemoryId id, size_t view) {
    const Memory& memory = report_.memories[id];
    Add("<table class=\"fields\">");
    for (const Declaration& line : Declare(memory, memory.views[view])) {
      const std::string indent(2 * line.depth, ' ');
      if (!line.field) {
        Add("<tr><td colspan=\"3\"><code>", indent, EscapeHtml(line.text), "</code></td></tr>\n");
        continue;
      }
      const Field& field = memory.views[view][*line.field];
      const std::string anchor = FieldAnchor(id, view, *line.field);
      Add("<tr id=\"", anchor, "\"><td><code>", indent,
          field.pointee ? Link(MemoryAnchor(*field.pointee), line.text) : EscapeHtml(line.text),
          "</code></td><td class=\"dim place\">",
          field.depth > 0 || !field.dimensions.empty() ? Placement(field) : "", "</td><td>");
      AddReasons(field, {anchor, field.name});
      Add("</td></tr>\n");
    }
    Add("</table>");
  }

  void AddReasons(const Field& field, const Referrer& from) {
    if (field.kind == Field::kCarrier) Add("<div><b>", EscapeHtml(Dispute(field)), "</b></div>");
    for (const Access& access : field.accesses) {
      costs_.insert(access.cost);
      Add("<div>", Cite(access.line, from), EscapeHtml(Describe(access)), " ");
      if (access.cost != Cost::kDirect)
        Add(Chip("carrier", NameOf(access.cost), Explain(access.cost)));
      Add("</div>");
    }
    if (field.access_count > field.accesses.size()) {
      Add("<div class=\"dim\">", Count(field.access_count - field.accesses.size(), "more access"),
          "</div>");
    }
  }

  void AddCosts() {
    costs_.erase(Cost::kDirect);
    if (costs_.empty()) return;
    Add("<h2>Costs at run time</h2><section>");
    for (const Cost cost : costs_) Add("<p>", Chip("carrier", NameOf(cost)), Explain(cost), "</p>");
    Add("</section>\n");
  }

  void AddCycles() {
    if (report_.cycles.empty()) return;
    Add("<h2>Recursive types</h2><section>");
    for (const Cycle& cycle : report_.cycles) {
      Add("<p>");
      for (const MemoryId id : cycle) Add(Link(MemoryAnchor(id), report_.memories[id].name), " ");
      Add("</p>");
    }
    Add("</section>\n");
  }

  void AddStoredPointers() {
    if (std::ranges::all_of(report_.edges, &Edge::is_address)) return;
    Add("<h2>", kStoredPointers, "</h2><section>");
    for (const Edge& edge : report_.edges) {
      if (edge.is_address) continue;
      const std::string& name = report_.memories[edge.to].name;
      Add("<p>", Cite(edge.line, {MemoryAnchor(edge.to), name}),
          Link(MemoryAnchor(edge.from), report_.memories[edge.from].name), " holds one into ",
          Link(MemoryAnchor(edge.to), name), "</p>");
    }
    Add("</section>\n");
  }

  void AddCitations(std::string_view role, const Citations& citations, const Referrer& from) {
    if (citations.count == 0) return;
    Add("<div>", role, " ");
    for (const Line line : citations.lines) Add(Cite(line, from));
    if (citations.count > citations.lines.size()) {
      Add("and ", citations.count - citations.lines.size(), " more");
    }
    Add("</div>");
  }

  void AddRoot(const Pointer::Root& root) {
    Add("<div>", root.memory ? Link(MemoryAnchor(*root.memory), root.name) : EscapeHtml(root.name),
        " at ", Describe(root.offsets), "</div>");
  }

  void AddPointers() {
    if (report_.pointers.empty()) return;
    Add("<h2>Pointers</h2><section><table class=\"pointers\"><tr><th>Pointer</th><th>Form</th>"
        "<th>Points to</th><th>Alignment</th><th>Why</th></tr>\n");
    for (size_t number = 0; number < report_.pointers.size(); ++number) {
      const Pointer& pointer = report_.pointers[number];
      const std::string anchor = PointerAnchor(number);
      Add("<tr id=\"", anchor, "\"><td class=\"place\">",
          Cite(pointer.line, {anchor, NameOf(pointer.form)}), "<code>", EscapeHtml(pointer.name),
          "</code></td><td>", Chip(NameOf(pointer.form), NameOf(pointer.form), Explain(pointer)),
          "</td><td class=\"place\">");
      for (const Pointer::Root& root : pointer.roots) AddRoot(root);
      if (pointer.pointee) AddRoot(*pointer.pointee);
      Add(absl::StrJoin(OtherValues(pointer), ", "), "</td><td>",
          pointer.alignment != 0 ? absl::StrCat(pointer.alignment) : "", "</td><td>");
      if (!pointer.base.empty())
        Add("<span class=\"dim\">from ", EscapeHtml(pointer.base), "</span>");
      AddCitations("Comes from", pointer.sources, {anchor, pointer.name});
      if (StartsTag(pointer)) {
        AddCitations("Switches in", pointer.accesses, {anchor, pointer.name});
        Add("<div class=\"dim\">Cost: ", Explain(pointer), "</div>");
      }
      Add("</td></tr>\n");
    }
    Add("</table></section>\n");
  }

  void AddListing() {
    Add("<aside><h2>Listing</h2>\n");
    size_t next = 1;
    const auto skip_to = [&](size_t line) {
      if (line > next) Add("<p class=\"dim\">", Count(line - next, "instruction"), " left out</p>");
      next = line + 1;
    };
    for (const auto& [line, text] : report_.listing) {
      skip_to(line);
      Add("<div class=\"line\" id=\"L", line, "\"><b>", line, "</b>", EscapeHtml(text));
      for (const Referrer& referrer : referrers_[line]) Add(Link(referrer.anchor, referrer.label));
      Add("</div>\n");
    }
    skip_to(report_.totals.instructions + 1);
    Add("</aside>");
  }

  const Report& report_;
  std::map<Line, std::vector<Referrer>> referrers_;
  std::set<Cost> costs_;  // That the page has named.
  std::string html_;
};

}  // namespace

std::string RenderHtml(const Report& report) { return Page(report).Render(); }

}  // namespace qptr::report
