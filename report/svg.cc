#include "report/svg.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "report/phrases.h"

namespace qptr::report {
namespace {

constexpr int kCharacterWidth = 7;

// As much of `text` as fits in `width` pixels.
std::string Fitted(std::string_view text, int width) {
  const auto room = static_cast<size_t>(std::max(width / kCharacterWidth - 1, 1));
  return text.size() <= room ? EscapeHtml(text) : EscapeHtml(text.substr(0, room - 1)) + "&hellip;";
}

std::string Svg(int width, int height, std::string_view label, std::string_view body) {
  return absl::Substitute(
      R"(<svg width="$0" height="$1" viewBox="0 0 $0 $1" role="group" aria-label="$2">$3</svg>)",
      width, height, EscapeHtml(label), body);
}

// A row of cells that wraps. Small cells are to scale, with a tick for each byte.
class ByteMap {
 public:
  explicit ByteMap(int64_t start) : start_(start), end_(start) {}

  void Add(const Field& field, std::string_view anchor) {
    PadTo(field.offset);
    const std::string type = field.type + Dimensions(field);
    absl::StrAppend(&body_, R"(<a href="#)", anchor, R"("><title>)", EscapeHtml(field.name), ": ",
                    EscapeHtml(type), ", ", Placement(field), "</title>");
    const int width = AddCell(field.offset, field.size, NameOf(field.kind));
    body_ += absl::Substitute(
        R"(<text x="$0" y="$1">$2</text><text class="dim" x="$0" y="$3">$4</text></a>)",
        x_ - width + 5, y_ + 30, Fitted(field.name, width), y_ + 44, Fitted(type, width));
  }

  void PadTo(int64_t offset) {
    if (offset > end_ && !is_endless_) AddCell(end_, offset - end_, "padding");
  }

  std::string Finish(std::string_view label) {
    body_ += absl::Substitute(R"(<text class="dim" x="$0" y="$1">$2</text>)", x_, y_ + 11,
                              is_endless_ ? "&hellip;" : absl::StrCat(end_ - start_));
    return Svg((y_ > 0 ? kWidth : x_) + 60, y_ + kRowHeight, label, body_);
  }

 private:
  static constexpr int kByteWidth = 18, kMostBytes = 16, kLargeWidth = 216;
  static constexpr int kWidth = 32 * kByteWidth + 1, kRowHeight = 62;

  int AddCell(int64_t offset, std::optional<int64_t> size, std::string_view style) {
    const bool is_to_scale = size && *size <= kMostBytes;
    const int bytes = is_to_scale ? static_cast<int>(*size) : 0;
    const int width = is_to_scale ? std::max(bytes, 1) * kByteWidth : kLargeWidth;
    if (x_ + width > kWidth) {
      x_ = 1;
      y_ += kRowHeight;
    }
    body_ += absl::Substitute(R"(<rect class="$0$1" x="$2" y="$3" width="$4" height="40"/>)"
                              R"(<text class="dim" x="$2" y="$5">$6</text>)",
                              style, is_to_scale ? "" : " large", x_, y_ + 15, width, y_ + 11,
                              offset - start_);
    if (bytes > 1) {
      body_ += R"(<path class="ticks" d=")";
      for (int byte = 1; byte < bytes; ++byte) {
        absl::StrAppend(&body_, "M", x_ + byte * kByteWidth, " ", y_ + 50, "v5");
      }
      body_ += R"("/>)";
    }
    x_ += width;
    end_ = std::max(end_, offset + size.value_or(0));
    is_endless_ |= !size;
    return width;
  }

  const int64_t start_;
  int64_t end_;
  bool is_endless_ = false;
  int x_ = 1;
  int y_ = 0;
  std::string body_;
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

// Nodes stand in columns by their distance from a node that nothing points to.
class Graph {
 public:
  explicit Graph(const Report& report) : report_(report) {
    for (size_t number = 0; number < report.pointers.size(); ++number) {
      const Pointer& pointer = report.pointers[number];
      if (!StartsTag(pointer)) continue;
      if (nodes_.size() >= kMostNodes / 2) {
        is_partial_ = true;
        break;
      }
      const size_t from = nodes_.size();
      nodes_.push_back({PointerAnchor(number), pointer.name,
                        pointer.may_be_address ? "tagged, or address" : "tagged pointer",
                        "tagged"});
      for (const Pointer::Root& root : pointer.roots) {
        if (root.memory) Connect(from, NodeOf(*root.memory), Describe(root.offsets), false);
      }
    }
    for (const Edge& edge : report.edges) {
      const std::optional<size_t> from = NodeOf(edge.from);
      Connect(from, NodeOf(edge.to), edge.label, edge.is_address);
    }
  }

  std::string Draw() {
    if (nodes_.empty()) return "";
    Place();
    std::string body = R"(<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" )"
                       R"(markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>)";
    for (const auto& [ends, arrow] : arrows_) DrawArrow(ends.first, ends.second, arrow, body);
    int width = 0;
    int height = 0;
    const bool goes_under = std::ranges::any_of(arrows_, [&](const auto& arrow) {
      return nodes_[arrow.first.second].x < nodes_[arrow.first.first].x;
    });
    for (const Node& node : nodes_) {
      body += absl::Substitute(
          R"(<a href="#$0"><title>$1</title><rect class="$2" x="$3" y="$4" width="$5" height="$6" )"
          R"(rx="7"/>)",
          node.anchor, EscapeHtml(node.name), node.style, node.x, node.y, kNodeWidth, kNodeHeight);
      body += absl::Substitute(
          R"(<text x="$0" y="$1">$2</text><text class="dim" x="$0" y="$3">$4</text></a>)",
          node.x + 8, node.y + 17, Fitted(node.name, kNodeWidth), node.y + 32,
          Fitted(node.detail, kNodeWidth));
      width = std::max(width, node.x + kNodeWidth + 40);
      height = std::max(height, node.y + kNodeHeight + (goes_under ? 34 : 4));
    }
    return Svg(width, height, "Points-to graph", body) +
           (is_partial_ ? "<p class=\"dim\">This is part of the graph. --format=dot has more.</p>"
                        : "");
  }

 private:
  static constexpr size_t kMostNodes = 48;
  static constexpr int kNodeWidth = 144, kNodeHeight = 40, kColumnWidth = 240, kRowHeight = 80;

  struct Node {
    std::string anchor;
    std::string name;
    std::string detail;
    std::string_view style;
    int x = 0;  // Zero until it is placed.
    int y = 0;
  };
  struct Arrow {
    std::string label;
    bool is_address = false;
  };

  std::optional<size_t> NodeOf(MemoryId id) {
    if (const auto found = node_of_.find(id); found != node_of_.end()) return found->second;
    if (nodes_.size() >= kMostNodes) return std::nullopt;
    const Memory& memory = report_.memories[id];
    const std::string_view pointee = memory.cycle ? "recursive type" : "pointee type";
    nodes_.push_back({MemoryAnchor(id), memory.name,
                      std::string(memory.is_pointee ? pointee : memory.storage),
                      memory.is_pointee ? "pointer" : "value"});
    return node_of_[id] = nodes_.size() - 1;
  }

  void Connect(std::optional<size_t> from, std::optional<size_t> to, std::string_view label,
               bool is_address) {
    is_partial_ |= !from || !to;
    if (!from || !to) return;
    Arrow& arrow = arrows_[{*from, *to}];
    absl::StrAppend(&arrow.label, arrow.label.empty() || label.empty() ? "" : ", ", label);
    arrow.is_address |= is_address;
  }

  void Place() {
    std::vector<int> rows(nodes_.size());
    std::vector<std::pair<size_t, int>> queue;  // Each node with its column.
    const auto place = [&](size_t node, int column) {
      if (nodes_[node].x != 0) return;
      nodes_[node].x = 2 + column * kColumnWidth;
      nodes_[node].y = 38 + rows[column]++ * kRowHeight;
      queue.emplace_back(node, column);
    };
    size_t next = 0;
    for (const bool takes_any : {false, true}) {
      for (size_t node = 0; node < nodes_.size(); ++node) {
        const auto enters = [&](const auto& arrow) {
          return arrow.first.second == node && arrow.first.first != node;
        };
        if (takes_any || std::ranges::none_of(arrows_, enters)) place(node, 0);
        for (; next < queue.size(); ++next) {
          const auto [from, column] = queue[next];
          for (const auto& [ends, arrow] : arrows_) {
            if (ends.first == from) place(ends.second, column + 1);
          }
        }
      }
    }
  }

  // A cubic curve: over the top to the node itself, and underneath to an earlier column.
  void DrawArrow(size_t from, size_t to, const Arrow& arrow, std::string& body) const {
    using Point = std::pair<int, int>;
    const Node& a = nodes_[from];
    const Node& b = nodes_[to];
    const int right = a.x + kNodeWidth;
    const int middle = kNodeHeight / 2;
    const int center = kNodeWidth / 2;
    std::vector<Point> curve;
    if (from == to) {
      curve = {{right - 30, a.y}, {right - 20, a.y - 28}, {a.x + 50, a.y - 28}, {a.x + 60, a.y}};
    } else if (b.x > a.x) {
      curve = {{right, a.y + middle},
               {right + 50, a.y + middle},
               {b.x - 50, b.y + middle},
               {b.x, b.y + middle}};
    } else if (b.x == a.x) {
      curve = {
          {right, a.y + 28}, {right + 45, a.y + 28}, {right + 45, b.y + 12}, {right, b.y + 12}};
    } else {
      const int low = std::max(a.y, b.y) + kNodeHeight + 36;
      curve = {{a.x + center, a.y + kNodeHeight},
               {a.x + center, low},
               {b.x + center, low},
               {b.x + center, b.y + kNodeHeight}};
    }
    absl::StrAppend(&body, R"(<path class="arrow)", arrow.is_address ? "" : " logical", R"(" d=")");
    Point halfway;
    for (size_t at = 0; at < curve.size(); ++at) {
      const int weight = at == 0 || at == 3 ? 1 : 3;
      halfway = {halfway.first + weight * curve[at].first,
                 halfway.second + weight * curve[at].second};
      absl::StrAppend(&body,
                      at == 0   ? "M"
                      : at == 1 ? "C"
                                : " ",
                      curve[at].first, " ", curve[at].second);
    }
    body +=
        absl::Substitute(R"("/><text class="label" x="$0" y="$1">$2</text>)", halfway.first / 8,
                         halfway.second / 8 - 5, Fitted(arrow.label, kColumnWidth - kNodeWidth));
  }

  const Report& report_;
  std::vector<Node> nodes_;
  std::map<MemoryId, size_t> node_of_;
  std::map<std::pair<size_t, size_t>, Arrow> arrows_;
  bool is_partial_ = false;
};

}  // namespace

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string MemoryAnchor(MemoryId memory) { return absl::StrCat("m", memory); }

std::string FieldAnchor(MemoryId memory, size_t view, size_t field) {
  return absl::StrCat("m", memory, "-", view, "-", field);
}

std::string PointerAnchor(size_t pointer) { return absl::StrCat("p", pointer); }

std::string DrawByteMap(const Report& report, MemoryId memory, size_t view) {
  const Layout& layout = report.memories[memory].views[view];
  if (std::ranges::count(layout, Field::kHandle, &Field::kind) != 0) return "";
  const auto draw = [&](const std::vector<size_t>& cells, int64_t start, int64_t size) {
    ByteMap map(start);
    for (const size_t at : cells) map.Add(layout[at], FieldAnchor(memory, view, at));
    map.PadTo(start + size);
    return map.Finish(absl::StrCat("Bytes of ", report.memories[memory].name));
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

std::string DrawGraph(const Report& report) { return Graph(report).Draw(); }

}  // namespace qptr::report
