// Scores as an SVG picture: a row for each model, and a panel of bars for each figure.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "api/execution.h"

namespace qptr {
namespace {

constexpr int kMargin = 20, kLabelWidth = 160, kPanelWidth = 172, kBarWidth = 92;
constexpr int kTop = 112, kRowHeight = 30, kBarHeight = 16;
constexpr std::string_view kInk = "#1f2328", kFaintInk = "#59636e", kAlarm = "#cf222e";

using Figure = std::optional<double>;

struct Panel {
  enum Unit : uint8_t { kShare, kCount, kSeconds };

  std::string_view title;
  std::string_view meaning;
  Unit unit;
  std::string_view color;
  Figure (*figure)(const ModelScore&);
  bool must_be_whole = false;
};

constexpr std::array<Panel, 4> kPanels = {{
    {"Soundness", "must be 100%", Panel::kShare, "#2a9d8f",
     [](const ModelScore& score) { return score.soundness(); }, true},
    {"Precision", "higher is better", Panel::kShare, "#2f6fb3",
     [](const ModelScore& score) { return score.precision(); }},
    {"Tags left", "lower is better", Panel::kCount, "#d98a1f",
     [](const ModelScore& score) {
       return score.legalized != 0 ? Figure(score.tags) : std::nullopt;
     }},
    {"Time to analyze", "lower is better", Panel::kSeconds, "#7a6fb0",
     [](const ModelScore& score) { return Figure(score.analyze_seconds); }},
}};

std::string Escape(std::string text) {
  std::ranges::replace_if(text, [](char c) { return !absl::ascii_isprint(c); }, '?');
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string Text(int x, int y, std::string_view text, std::string_view color = kInk,
                 std::string_view attributes = "") {
  return absl::StrFormat("<text x=\"%d\" y=\"%d\" fill=\"%s\"%s>%s</text>\n", x, y, color,
                         attributes, Escape(std::string(text)));
}

std::string Rectangle(int x, int y, double width, int height, std::string_view color) {
  return absl::StrFormat("<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", x,
                         y, width, height, color);
}

int TopOf(size_t row) { return kTop + static_cast<int>(row) * kRowHeight; }
int BaselineOf(size_t row) { return TopOf(row) + kRowHeight / 2 + 4; }

// All times of a panel have the unit that suits the longest.
std::string Label(Panel::Unit unit, double figure, double most) {
  if (unit == Panel::kCount) return absl::StrFormat("%.0f", figure);
  if (unit == Panel::kShare)
    return figure == 1 ? "100%" : absl::StrFormat("%.1f%%", std::min(100 * figure, 99.9));
  return most < 1 ? absl::StrFormat("%.1f ms", 1000 * figure) : absl::StrFormat("%.2f s", figure);
}

// Bars start at zero, and end at 100% or at the greatest figure.
std::string Draw(const Panel& panel, int x, std::span<const ModelScore> scores) {
  double most = panel.unit == Panel::kShare ? 1 : 0;
  for (const ModelScore& score : scores) most = std::max(most, panel.figure(score).value_or(0));
  std::string svg = Text(x, kTop - 26, panel.title, kInk, " font-weight=\"bold\"") +
                    Text(x, kTop - 10, panel.meaning, kFaintInk, " font-size=\"11\"");
  for (size_t row = 0; row < scores.size(); ++row) {
    const Figure figure = panel.figure(scores[row]);
    if (!figure) {
      svg += Text(x + 6, BaselineOf(row), "no data", kFaintInk);
      continue;
    }
    const bool is_wrong = panel.must_be_whole && *figure < 1;
    const double width = most > 0 ? kBarWidth * *figure / most : 0;
    svg += Rectangle(x, TopOf(row) + (kRowHeight - kBarHeight) / 2, width, kBarHeight,
                     is_wrong ? kAlarm : panel.color);
    svg += Text(x + static_cast<int>(width) + 6, BaselineOf(row), Label(panel.unit, *figure, most),
                is_wrong ? kAlarm : kInk);
  }
  return svg + Rectangle(x - 1, kTop, 1, TopOf(scores.size()) - kTop, kFaintInk);
}

std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

std::string ScoresSvg(std::span<const ModelScore> scores) {
  constexpr std::string_view kTitle = "Models of provenance against traced runs";
  constexpr int kWidth = 2 * kMargin + kLabelWidth + static_cast<int>(kPanels.size()) * kPanelWidth;
  const int bottom = TopOf(scores.size()), height = bottom + 46;
  const ModelScore first = scores.empty() ? ModelScore() : scores.front();
  std::string svg = absl::StrFormat(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$d\" height=\"%2$d\" "
      "viewBox=\"0 0 %1$d %2$d\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" "
      "font-size=\"13\">\n<title>%3$s</title>\n",
      kWidth, height, kTitle);
  svg += Rectangle(0, 0, kWidth, height, "#ffffff");
  svg += Text(kMargin, 32, kTitle, kInk, " font-size=\"18\" font-weight=\"bold\"");
  svg += Text(kMargin, 53,
              absl::StrCat(Counted(first.pointers, "pointer"), " traced in ",
                           Counted(first.modules, "module")),
              kFaintInk);
  for (size_t row = 0; row < scores.size(); ++row) {
    if (row % 2 == 0)
      svg += Rectangle(kMargin - 8, TopOf(row), kWidth - 2 * kMargin + 16, kRowHeight, "#f3f5f7");
    svg += Text(kMargin, BaselineOf(row), scores[row].model);
  }
  int x = kMargin + kLabelWidth;
  for (const Panel& panel : kPanels) {
    svg += Draw(panel, x, scores);
    x += kPanelWidth;
  }
  svg += Text(kMargin, bottom + 26,
              "Soundness is the share of the observed targets that a model predicts. Precision is "
              "the share of its predicted targets that were observed.",
              kFaintInk, " font-size=\"11\"");
  return svg + "</svg>\n";
}

}  // namespace qptr
