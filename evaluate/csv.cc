// Scores as CSV, with the columns of docs/evaluation.md.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "api/execution.h"

namespace qptr {
namespace {

constexpr std::string_view kColumns =
    "model,soundness,precision,exactness,tags,analyze_ms,"
    "modules,legalized,fell_back,pointers,observed,missed,predicted\n";

// A spreadsheet would run a name that starts as a formula does.
std::string Field(std::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!is_formula && text.find_first_of(",\"\r\n") == std::string_view::npos)
    return std::string(text);
  return absl::StrCat("\"", is_formula ? "'" : "", absl::StrReplaceAll(text, {{"\"", "\"\""}}),
                      "\"");
}

// Only a share that is whole reads as 1.
std::string Share(std::optional<double> share) {
  if (!share) return "";
  return absl::StrFormat("%.4f", *share < 1 ? std::min(*share, 0.9999) : *share);
}

std::string Row(const ModelScore& score) {
  return absl::StrFormat("%s,%s,%s,%s,%d,%.3f,%d,%d,%d,%d,%d,%d,%d\n", Field(score.model),
                         Share(score.soundness()), Share(score.precision()),
                         Share(score.exactness()), score.tags, 1000 * score.analyze_seconds,
                         score.modules, score.legalized, score.fell_back, score.pointers,
                         score.observed, score.missed, score.predicted);
}

}  // namespace

std::string ScoresCsv(std::span<const ModelScore> scores) {
  std::string text(kColumns);
  for (const ModelScore& score : scores) text += Row(score);
  return text;
}

std::string ModulesCsv(std::span<const std::string> names,
                       std::span<const Evaluation> evaluations) {
  std::string text = absl::StrCat("module,runs,finished_runs,", kColumns);
  for (size_t i = 0; i < std::min(names.size(), evaluations.size()); ++i) {
    const Evaluation& evaluation = evaluations[i];
    for (const ModelScore& score : evaluation.scores) {
      absl::StrAppend(&text, Field(names[i]), ",", evaluation.runs, ",", evaluation.finished_runs,
                      ",", Row(score));
    }
  }
  return text;
}

}  // namespace qptr
