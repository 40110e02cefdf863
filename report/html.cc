// A report as one page that loads nothing. All its links are to anchors, and work with no script.

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/groups.h"
#include "report/listing.h"
#include "report/markup.h"
#include "report/phrases.h"
#include "report/pictures.h"
#include "report/render.h"

namespace qptr::report {
namespace {

constexpr std::string_view kStyle =
#include "report/page.css.inc"
    ;
constexpr std::string_view kScript =
#include "report/page.js.inc"
    ;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
)";
// It follows the page's own script, and comes before any text from the module.
constexpr std::string_view kNoMoreScripts =
    R"(<meta http-equiv="Content-Security-Policy" content="script-src 'none'">)";

// How many items are in sight before the others are unfolded.
constexpr size_t kShownInIndex = 30, kShownPointers = 4, kShownAccesses = 4, kShownInRow = 8;
// A page with more lines is laid out only where it is looked at.
constexpr size_t kManyLines = 2000;

class Page {
 public:
  explicit Page(const Report& report)
      : report_(report), groups_(GroupByTargets(report)), listing_(report) {
    for (MemoryId id = 0; id < report.memories.size(); ++id)
      (report.memories[id].is_pointee ? pointees_ : allocations_).push_back(id);
    for (size_t number = 0; number < groups_.size(); ++number) {
      for (const Target& target : groups_[number].targets) {
        if (!target.memory) continue;
        std::vector<size_t>& groups = groups_into_[*target.memory];
        if (groups.empty() || groups.back() != number) groups.push_back(number);
      }
    }
    for (const Edge& edge : report.edges) {
      if (!edge.is_address) edges_from_[edge.from].push_back(&edge);
    }
  }

  std::string Render() && {
    AddIndex();
    AddMemories("layouts", "Layouts", allocations_);
    AddMemories("pointees", "Pointee types", pointees_);
    if (const std::string graph = DrawGraph(report_, groups_); !graph.empty()) {
      AddHeading("graph", "Graph");
      Add("<section><p>", Dim("Pointers that have the same targets share a box."), "</p>", graph,
          "</section>\n");
    }
    AddGroups();
    AddCosts();
    const std::string title = EscapeHtml(report_.title);
    return absl::StrCat(kHead, "<style>", kStyle, "</style>\n<script>", kScript, "</script>\n",
                        kNoMoreScripts, "\n<title>", title, " - qptr</title></head>\n<body",
                        report_.listing.size() > kManyLines ? " class=\"long\"" : "",
                        "><header><h1>", title, "</h1><nav>", navigation_,
                        "</nav></header>\n<main>", main_, "</main>\n<aside aria-label=\"Listing\">",
                        listing_.Render(), "</aside></body></html>\n");
  }

 private:
  template <typename... Pieces>
  void Add(const Pieces&... pieces) {
    absl::StrAppend(&main_, pieces...);
  }

  void AddHeading(std::string_view anchor, std::string_view title) {
    navigation_ += Link(anchor, title);
    Add("<h2 id=\"", anchor, "\">", title, "</h2>\n");
  }

  std::string LinkTo(MemoryId id) const {
    return Link(MemoryAnchor(id), Label(report_.memories[id].name, report_.memories[id].role));
  }

  static std::string LinkTo(const Target& target) {
    return target.memory ? Link(MemoryAnchor(*target.memory), target.label)
                         : EscapeHtml(target.label);
  }

  // A labelled list that runs on in a line.
  static std::string Row(std::string_view label, size_t listed, size_t total,
                         absl::FunctionRef<std::string(size_t)> item) {
    if (listed == 0 && total == 0) return "";
    return absl::StrCat("<div class=\"row\">", Dim(label), Fold({kShownInRow, listed, total}, item),
                        "</div>");
  }

  std::string IndexEntry(MemoryId id) const {
    const Memory& memory = report_.memories[id];
    const auto carriers =
        std::ranges::count(std::views::join(memory.views), Field::kCarrier, &Field::kind);
    return absl::StrCat("<div class=\"entry\"><div>", LinkTo(id), "</div>",
                        Dim(absl::StrCat(memory.storage, ", ",
                                         memory.size ? Count(*memory.size, "byte") : "unsized")),
                        carriers != 0 ? Chip("carrier", Count(carriers, "carrier")) : "",
                        memory.view_count > 1 ? Chip("", Count(memory.view_count, "view")) : "",
                        "</div>");
  }

  void AddIndex() {
    AddHeading("index", "Index");
    Add("<section><p>");
    for (const std::string& count : Summary(report_)) Add(Chip("", count));
    Add(Dim(Omissions(report_)), "</p><div class=\"entries\">",
        Fold({kShownInIndex, allocations_.size()},
             [&](size_t at) { return IndexEntry(allocations_[at]); }),
        "</div>", Row("Pointee types", pointees_.size(), 0, [&](size_t at) {
          return LinkTo(pointees_[at]) + " ";
        }));
    Add(Row("Recursive types", report_.cycles.size(), 0, [&](size_t number) {
      const Cycle& cycle = report_.cycles[number];
      return Fold({kShownInRow, cycle.size()}, [&](size_t at) { return LinkTo(cycle[at]) + " "; }) +
             (number + 1 < report_.cycles.size() ? "| " : "");
    }));
    std::vector<std::pair<Line, std::string_view>> functions;
    for (const auto& [line, text] : report_.listing) {
      if (const std::string_view name = FunctionStartedBy(text); !name.empty())
        functions.emplace_back(line, name);
    }
    Add(Row("Functions", functions.size(), 0,
            [&](size_t at) {
              return Link(LineAnchor(functions[at].first), functions[at].second) + " ";
            }),
        "</section>\n");
  }

  void AddMemories(std::string_view anchor, std::string_view title,
                   const std::vector<MemoryId>& memories) {
    if (!memories.empty()) AddHeading(anchor, title);
    for (const MemoryId id : memories) {
      const Memory& memory = report_.memories[id];
      Add("<section class=\"memory\" id=\"", MemoryAnchor(id), "\"><h3>", EscapeHtml(memory.name),
          "</h3> ", listing_.Cite(memory.line, {MemoryAnchor(id), "layout"}),
          Dim(Describe(memory)));
      if (memory.variable_count > 1) {
        Add(Row("Stands for", memory.variables.size(), memory.variable_count, [&](size_t at) {
          return absl::StrCat("<code>", EscapeHtml(memory.variables[at]), "</code> ");
        }));
      }
      for (size_t view = 0; view < memory.views.size(); ++view) {
        if (view > 0) Add("<p>", Dim(absl::StrCat("View ", view, " of the same bytes")), "</p>");
        Add(DrawByteMap(report_, id, view));
        AddDeclarations(id, view);
      }
      AddNeighbors(id);
      Add("</section>\n");
    }
  }

  void AddNeighbors(MemoryId id) {
    const std::vector<const Edge*>& edges = edges_from_[id];
    Add(Row("May hold pointers into", edges.size(), 0, [&](size_t at) {
      const Referrer from{MemoryAnchor(id), "may store in " + report_.memories[id].name};
      return absl::StrCat("<span class=\"pair\">", LinkTo(edges[at]->to), " ",
                          listing_.Cite(edges[at]->line, from), "</span> ");
    }));
    const std::vector<size_t>& groups = groups_into_[id];
    Add(Row("May be reached by", groups.size(), 0, [&](size_t at) {
      const Group& group = groups_[groups[at]];
      return Link(GroupAnchor(groups[at]),
                  absl::StrCat(group.pointers.empty() ? "stored pointers"
                                                      : Count(group.pointers.size(), "pointer"),
                               group.target_count > 1
                                   ? absl::StrCat(" (of ", group.target_count, " targets)")
                                   : " (only here)")) +
             " ";
    }));
  }

  void AddDeclarations(MemoryId id, size_t view) {
    const Memory& memory = report_.memories[id];
    for (const Declaration& line : Declare(memory, memory.views[view])) {
      const std::string start =
          absl::StrCat("<div class=\"field\" style=\"--depth:", line.depth, "\"");
      if (!line.field) {
        Add(start, "><code>", EscapeHtml(line.text), "</code></div>\n");
        continue;
      }
      const Field& field = memory.views[view][*line.field];
      const std::string anchor = FieldAnchor(id, view, *line.field);
      Add(start, " id=\"", anchor, "\"><div><code>",
          field.pointee ? Link(MemoryAnchor(*field.pointee), line.text) : EscapeHtml(line.text),
          "</code> ", Dim(field.depth > 0 || !field.dimensions.empty() ? Placement(field) : ""),
          "</div><div>");
      AddReasons(field, {anchor, field.depth == 0 ? memory.name : memory.name + "." + field.name});
      Add("</div></div>\n");
    }
  }

  std::string AccessLine(const Access& access, const Referrer& from) {
    costs_.insert(access.cost);
    return absl::StrCat(listing_.Cite(access.line, from), EscapeHtml(Describe(access)), " ",
                        access.cost != Cost::kDirect
                            ? Chip("carrier", NameOf(access.cost), Explain(access.cost))
                            : "");
  }

  void AddReasons(const Field& field, const Referrer& from) {
    if (field.kind == Field::kCarrier) Add("<div><b>", EscapeHtml(Dispute(field)), "</b></div>");
    const size_t pair = field.has_conflict ? 2 : 0;
    if (field.has_conflict) {
      Add("<div class=\"conflict\">", Dim("These two conflict"));
      for (const Access& access : field.accesses | std::views::take(pair)) {
        Add("<div class=\"access\">", AccessLine(access, from), "<br>", listing_.Quote(access.line),
            "</div>");
      }
      Add("</div>");
    }
    Add(Fold({field.has_conflict ? 0 : kShownAccesses, field.accesses.size() - pair,
              field.access_count - pair},
             [&](size_t at) {
               return absl::StrCat("<div class=\"access\">",
                                   AccessLine(field.accesses[pair + at], from), "</div>");
             }));
  }

  void AddGroups() {
    if (!groups_.empty()) AddHeading("pointers", "Pointers");
    for (size_t number = 0; number < groups_.size(); ++number) {
      const Group& group = groups_[number];
      Add("<section class=\"group\" id=\"", GroupAnchor(number), "\"><div class=\"targets\">",
          Dim(absl::StrCat(
              group.pointers.empty() ? "Stored pointers" : Count(group.pointers.size(), "pointer"),
              group.targets.empty() ? " with no target" : " may point into")),
          Fold({kShownInRow, group.targets.size(), group.target_count},
               [&](size_t at) { return LinkTo(group.targets[at]) + " "; }),
          "</div>");
      Add(Row(group.pointers.empty() ? "Held in" : "So may those in", group.holders.size(), 0,
              [&](size_t at) { return LinkTo(group.holders[at]) + " "; }),
          Fold({kShownPointers, group.pointers.size()},
               [&](size_t at) { return PointerRow(group.pointers[at]); }),
          "</section>\n");
    }
  }

  // What the listing shows beside a pointer's definition.
  static std::string Destination(const Pointer& pointer) {
    constexpr size_t kMostNames = 3;
    std::vector<std::string> names;
    for (const Pointer::Root& root : pointer.roots | std::views::take(kMostNames))
      names.push_back(Label(root, pointer));
    if (pointer.root_count > names.size())
      names.push_back(Count(pointer.root_count - names.size(), "other"));
    if (names.empty() && pointer.pointee && pointer.may_be_address) names = {pointer.pointee->name};
    if (names.empty()) names = OtherValues(pointer);
    if (names.empty()) return std::string(NameOf(pointer.form));
    const size_t copy = std::min(pointer.name.find('~'), pointer.name.size());
    return absl::StrCat(pointer.name.substr(copy), copy < pointer.name.size() ? " -> " : "-> ",
                        absl::StrJoin(names, " | "));
  }

  // Its group names the roots, so they are named again only if their offsets differ.
  static std::string Offsets(const Pointer& pointer) {
    const std::vector<Pointer::Root>& roots = pointer.roots;
    std::vector<std::string> parts;
    if (std::ranges::all_of(roots,
                            [&](const auto& root) { return root.offsets == roots[0].offsets; })) {
      if (!roots.empty()) parts.push_back("at " + Describe(roots[0].offsets));
    } else {
      for (const Pointer::Root& root : roots)
        parts.push_back(absl::StrCat(EscapeHtml(root.name), " at ", Describe(root.offsets)));
    }
    for (const std::string& value : OtherValues(pointer)) parts.push_back(value);
    std::string html = absl::StrJoin(parts, " | ");
    if (pointer.pointee && pointer.pointee->memory) {
      absl::StrAppend(&html, html.empty() ? "as " : "; as ",
                      Link(MemoryAnchor(*pointer.pointee->memory), pointer.pointee->name), " at ",
                      Describe(pointer.pointee->offsets));
    }
    if (pointer.alignment != 0) absl::StrAppend(&html, "; aligned to ", pointer.alignment);
    return html;
  }

  std::string PointerRow(size_t number) {
    const Pointer& pointer = report_.pointers[number];
    const std::string anchor = PointerAnchor(number);
    forms_.insert(pointer.form);
    const auto cite = [&](std::string_view label, std::string_view back, const Citations& cited) {
      const Referrer from{anchor, absl::StrCat(back, pointer.name)};
      return Row(label, cited.lines.size(), cited.count,
                 [&](size_t at) { return listing_.Cite(cited.lines[at], from); });
    };
    std::string html = absl::StrCat(
        "<div class=\"pointer-row\" id=\"", anchor, "\"><div>",
        listing_.Cite(pointer.line, {anchor, Destination(pointer), true}), "<code>",
        EscapeHtml(pointer.name), "</code> ",
        Chip(NameOf(pointer.form), NameOf(pointer.form), Explain(pointer)),
        Dim(absl::StrCat(pointer.base.empty() ? "" : "from " + pointer.base + " ",
                         pointer.is_parameter ? "parameter of " : "in ", pointer.function)),
        "</div><div>", Offsets(pointer));
    html += cite("Comes from", "to ", pointer.sources);
    if (pointer.base.empty())
      html += cite(StartsTag(pointer) ? "Switches in" : "Used by", "through ", pointer.accesses);
    return html + "</div></div>\n";
  }

  void AddCosts() {
    costs_.erase(Cost::kDirect);
    if (costs_.empty() && forms_.empty()) return;
    AddHeading("costs", "Costs");
    Add("<section>");
    for (const Cost cost : costs_) Add("<p>", Chip("carrier", NameOf(cost)), Explain(cost), "</p>");
    for (const Pointer::Form form : forms_)
      Add("<p>", Chip(NameOf(form), NameOf(form)), Explain(form), "</p>");
    Add("</section>\n");
  }

  const Report& report_;
  const std::vector<Group> groups_;
  Listing listing_;
  std::vector<MemoryId> allocations_, pointees_;
  std::map<MemoryId, std::vector<size_t>> groups_into_;
  std::map<MemoryId, std::vector<const Edge*>> edges_from_;  // Of logical pointers.
  std::set<Cost> costs_;                                     // That the page has named.
  std::set<Pointer::Form> forms_;
  std::string navigation_;
  std::string main_;
};

}  // namespace

std::string RenderHtml(const Report& report) { return Page(report).Render(); }

}  // namespace qptr::report
