#include "report/pictures.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "report/markup.h"
#include "report/phrases.h"

namespace qptr::report {
namespace {

// A row of cells that wraps. Small cells are to scale, with a tick for each byte.
class ByteMap {
 public:
  explicit ByteMap(int64_t start) : start_(start), end_(start) {}

  void Add(const Field& field, std::string_view anchor) {
    PadTo(field.offset);
    AddCell(field.offset, field.size,
            absl::Substitute(R"(<a class="$0" href="#$1" title="$2: $3, $4">$2<br>$5</a>)",
                             NameOf(field.kind), anchor, EscapeHtml(field.name),
                             EscapeHtml(field.type + Dimensions(field)), Placement(field),
                             Dim(field.type + Dimensions(field))));
  }

  void PadTo(int64_t offset) {
    if (offset > end_ && !is_endless_)
      AddCell(end_, offset - end_, R"(<span title="padding"></span>)");
  }

  std::string Finish() const {
    return absl::StrCat(R"(<div class="bytes">)", cells_, "<div>",
                        is_endless_ ? "&hellip;" : absl::StrCat(end_ - start_), "</div></div>\n");
  }

 private:
  static constexpr int kMostBytes = 16;

  void AddCell(int64_t offset, std::optional<int64_t> size, std::string_view content) {
    absl::StrAppend(&cells_,
                    size && *size <= kMostBytes ? absl::StrCat(R"(<div style="--bytes:)",
                                                               std::max<int64_t>(*size, 1), "\">")
                                                : R"(<div class="large">)",
                    offset - start_, content, "</div>");
    end_ = std::max(end_, offset + size.value_or(0));
    is_endless_ |= !size;
  }

  const int64_t start_;
  int64_t end_;
  bool is_endless_ = false;
  std::string cells_;
};

// Whether the members of a field get cells in place of it.
bool IsOpened(const Field& field) {
  return field.kind == Field::kStruct && field.dimensions.empty() && field.omitted_members == 0;
}

// The fields that make up the struct at `parent`, by offset.
std::vector<size_t> CellsOf(const Layout& layout, size_t parent) {
  std::vector<size_t> cells;
  uint32_t closed_depth = UINT32_MAX;
  for (size_t at = parent + 1; at < layout.size() && layout[at].depth > layout[parent].depth;
       ++at) {
    if (layout[at].depth > closed_depth) continue;
    closed_depth = IsOpened(layout[at]) ? UINT32_MAX : layout[at].depth;
    if (!IsOpened(layout[at])) cells.push_back(at);
  }
  std::ranges::stable_sort(cells, {}, [&](size_t at) { return layout[at].offset; });
  return cells;
}

// Groups stand on the left and their targets on the right, so arrows never pass behind a box.
class Graph {
 public:
  Graph(const Report& report, const std::vector<Group>& groups) : report_(report) {
    for (size_t number = 0; number < groups.size(); ++number) {
      if (!groups[number].targets.empty() && !Add(groups[number], number)) ++omitted_;
    }
  }

  std::string Draw() {
    if (sources_.empty()) return "";
    height_ = kRowHeight * static_cast<int>(std::max(sources_.size(), targets_.size()));
    Spread(sources_);
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      Untangle(targets_, sources_);
      Untangle(sources_, targets_);
    }
    std::string html = absl::Substitute(R"(<div class="graph" style="height:$0px">)", height_);
    for (size_t number = 0; number < sources_.size(); ++number) {
      const Node& source = sources_[number];
      absl::StrAppend(&html, R"(<div class="source" style="--hue:)", number * kHueStep % 360,
                      ";--y:", source.y, "px\">", Box(source),
                      R"(<svg aria-hidden="true" viewBox="0 0 100 )", height_,
                      R"(" preserveAspectRatio="none">)");
      for (const size_t target : source.neighbors) {
        html += absl::Substitute(R"(<path d="M0 $0C45 $0 55 $1 100 $1"/>)", source.y,
                                 targets_[target].y);
      }
      html += "</svg></div>\n";
    }
    for (const Node& target : targets_)
      absl::StrAppend(&html, R"(<div class="target" style="--y:)", target.y, "px\">", Box(target),
                      "</div>\n");
    html += "</div>";
    if (omitted_ == 0) return html;
    return absl::StrCat(html, "<p>", Link("pointers", Count(omitted_, "more group")),
                        " did not fit here.</p>");
  }

 private:
  static constexpr size_t kMostRows = 12, kMostArrows = 32, kMostArrowsOfGroup = 6, kMostNames = 8;
  static constexpr int kRowHeight = 48, kSweeps = 4, kHueStep = 137;

  struct Node {
    std::string anchor;  // Empty if the report leaves its memory out.
    std::string name;
    std::string detail;
    std::string_view style;
    std::vector<size_t> neighbors;  // On the other side.
    int y = 0;
  };

  Node TargetNode(const Target& target) const {
    if (!target.memory) return {.name = target.label, .style = "value"};
    const Memory& memory = report_.memories[*target.memory];
    const std::string_view type = memory.cycle ? "recursive type" : "pointee type";
    Node node{MemoryAnchor(*target.memory),
              target.label,
              std::string(memory.is_pointee ? type : memory.storage),
              memory.is_pointee ? "pointer" : "value",
              {}};
    // A role goes on the second line.
    if (const size_t role = node.name.find(" ("); role != std::string::npos) {
      node.detail = node.name.substr(role + 2, node.name.size() - role - 3);
      node.name.resize(role);
    }
    return node;
  }

  Node SourceNode(const Group& group, size_t number) const {
    std::string pointers, holders = "may be in";
    for (size_t at = 0; at < std::min(group.pointers.size(), kMostNames); ++at)
      absl::StrAppend(&pointers, at == 0 ? "" : " ", report_.pointers[group.pointers[at]].name);
    for (size_t at = 0; at < std::min(group.holders.size(), kMostNames); ++at)
      absl::StrAppend(&holders, " ", report_.memories[group.holders[at]].name);
    return {.anchor = GroupAnchor(number),
            .name = group.pointers.empty() ? "pointers" : Count(group.pointers.size(), "pointer"),
            .detail = group.holders.empty() ? pointers : holders,
            .style = group.IsChoice() ? "tagged" : "padding"};
  }

  // Says whether there was room.
  bool Add(const Group& group, size_t number) {
    const bool is_crowd = group.target_count > kMostArrowsOfGroup;
    const size_t arrows = is_crowd ? 1 : group.targets.size();
    const auto is_new = [&](const Target& target) { return !numbers_.contains(target); };
    const size_t new_targets = is_crowd ? 1 : std::ranges::count_if(group.targets, is_new);
    if (sources_.size() == kMostRows || targets_.size() + new_targets > kMostRows ||
        arrows_ + arrows > kMostArrows) {
      return false;
    }
    arrows_ += arrows;
    sources_.push_back(SourceNode(group, number));
    const auto connect = [&](size_t target) {
      sources_.back().neighbors.push_back(target);
      targets_[target].neighbors.push_back(sources_.size() - 1);
    };
    if (is_crowd) {
      Node& crowd = targets_.emplace_back(Node{.anchor = GroupAnchor(number),
                                               .name = Count(group.target_count, "target"),
                                               .style = "value"});
      for (size_t at = 0; at < std::min(group.targets.size(), kMostNames); ++at)
        absl::StrAppend(&crowd.detail, group.targets[at].label, " ");
      connect(targets_.size() - 1);
      return true;
    }
    for (const Target& target : group.targets) {
      const auto [entry, is_added] = numbers_.try_emplace(target, targets_.size());
      if (is_added) targets_.push_back(TargetNode(target));
      connect(entry->second);
    }
    return true;
  }

  // Puts the nodes at even distances, in the order of their present heights.
  void Spread(std::vector<Node>& nodes) const {
    std::vector<size_t> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t node) { return nodes[node].y; });
    for (size_t row = 0; row < order.size(); ++row)
      nodes[order[row]].y = static_cast<int>((2 * row + 1) * height_ / (2 * order.size()));
  }

  // Fewer arrows cross if each node is level with the mean of its neighbors.
  void Untangle(std::vector<Node>& nodes, const std::vector<Node>& others) const {
    for (Node& node : nodes) {
      int sum = 0;
      for (const size_t neighbor : node.neighbors) sum += others[neighbor].y;
      node.y = sum / static_cast<int>(node.neighbors.size());
    }
    Spread(nodes);
  }

  static std::string Box(const Node& node) {
    return absl::Substitute(R"(<a class="$0"$1 title="$2: $3">$2<br>$4</a>)", node.style,
                            node.anchor.empty() ? "" : absl::StrCat(" href=\"#", node.anchor, "\""),
                            EscapeHtml(node.name), EscapeHtml(node.detail), Dim(node.detail));
  }

  const Report& report_;
  std::vector<Node> sources_, targets_;
  std::map<Target, size_t> numbers_;  // In `targets_`.
  size_t arrows_ = 0;
  size_t omitted_ = 0;
  int height_ = 0;
};

}  // namespace

std::string DrawByteMap(const Report& report, MemoryId memory, size_t view) {
  const Layout& layout = report.memories[memory].views[view];
  if (std::ranges::count(layout, Field::kHandle, &Field::kind) != 0) return "";
  const auto draw = [&](const std::vector<size_t>& cells, int64_t start, int64_t size) {
    ByteMap map(start);
    for (const size_t at : cells) map.Add(layout[at], FieldAnchor(memory, view, at));
    map.PadTo(start + size);
    return map.Finish();
  };
  std::string html = draw(IsOpened(layout[0]) ? CellsOf(layout, 0) : std::vector<size_t>{0}, 0,
                          report.memories[memory].size.value_or(0));
  for (size_t at = 0; at < layout.size(); ++at) {
    const Field& field = layout[at];
    if (field.kind != Field::kStruct || field.dimensions.empty() || field.omitted_members != 0)
      continue;
    absl::StrAppend(&html, "<p class=\"dim\">Each element of ", EscapeHtml(field.name), "</p>",
                    draw(CellsOf(layout, at), field.offset, field.dimensions.back().stride));
  }
  return html;
}

std::string DrawGraph(const Report& report, const std::vector<Group>& groups) {
  return Graph(report, groups).Draw();
}

}  // namespace qptr::report
