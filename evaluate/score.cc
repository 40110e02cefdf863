#include "evaluate/score.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"

namespace qptr {
namespace evaluate {
namespace {

using analysis::Id;
using analysis::Pointee;
using analysis::Pointees;
using Kind = TracedTarget::Kind;

// In place of a variable. No model tells the memory behind addresses apart.
constexpr Id kAnyAddress = 0;

bool Covers(const analysis::Offsets& offsets, const TracedTarget& target) {
  return offsets.Contains(target.min_offset) && offsets.Contains(target.max_offset) &&
         (offsets.stride == 0 || target.stride % offsets.stride == 0);
}

// The part of the prediction that allows the target.
std::optional<Id> FindMatch(const Pointees& predicted, const TracedTarget& target) {
  const auto find = [&](Id variable) {
    const auto found =
        std::ranges::lower_bound(predicted.targets, variable, {}, &Pointee::variable);
    return found != predicted.targets.end() && found->variable == variable ? &*found : nullptr;
  };
  const Pointee* named = find(target.id);
  if (named != nullptr && Covers(named->offsets, target)) return target.id;
  // An alias may start elsewhere in the buffer, so its offsets say nothing.
  const auto alias =
      std::ranges::find_if(target.aliases, [&](Id id) { return find(id) != nullptr; });
  if (alias != target.aliases.end()) return *alias;
  if (target.buffer && predicted.may_be_address) return kAnyAddress;
  return std::nullopt;
}

std::string Describe(const TracedTarget& target) {
  if (target.kind == Kind::kNull) return "null";
  std::string text =
      target.id != 0 ? absl::StrCat("%", target.name) : absl::StrCat("buffer '", target.name, "'");
  absl::StrAppend(&text, " at ", target.min_offset);
  if (target.stride != 0) absl::StrAppend(&text, " to ", target.max_offset, " by ", target.stride);
  return text;
}

// Runs mostly show what earlier ones did.
void RemoveRepeats(std::vector<TracedTarget>& targets) {
  const auto key = [](const TracedTarget& target) {
    return std::tie(target.kind, target.id, target.min_offset, target.max_offset, target.stride,
                    target.buffer, target.aliases);
  };
  std::ranges::sort(targets, {}, key);
  targets.erase(std::ranges::unique(targets, {}, key).begin(), targets.end());
}

std::optional<double> Ratio(uint64_t part, uint64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void Observe(const Trace& trace, Observations& observations) {
  for (const TracedPointer& pointer : trace.pointers) {
    for (const TracedTarget& target : pointer.targets) {
      const bool is_itself =
          target.id == pointer.id || std::ranges::count(target.aliases, pointer.id) != 0;
      if (is_itself || target.kind == Kind::kFunction || target.kind == Kind::kUnknown) continue;
      observations[pointer.id].push_back(target);
    }
    if (const auto seen = observations.find(pointer.id); seen != observations.end())
      RemoveRepeats(seen->second);
  }
}

std::vector<std::string> ScorePointer(const Pointees& predicted, bool allows_null,
                                      const std::vector<TracedTarget>& observed,
                                      ModelScore& score) {
  std::set<Id> confirmed;
  std::map<std::pair<Kind, Id>, std::string> missed;
  for (const TracedTarget& target : observed) {
    if (target.kind == Kind::kNull && allows_null) continue;
    if (const std::optional<Id> match = FindMatch(predicted, target)) {
      confirmed.insert(*match);
    } else {
      missed.try_emplace({target.kind, target.id}, Describe(target));
    }
  }
  std::vector<std::string> descriptions;
  for (const auto& [target, description] : missed) {
    // One run may have stayed within the predicted offsets, and another not.
    if (target.first == Kind::kVariable) confirmed.erase(target.second);
    descriptions.push_back(description);
  }
  if (confirmed.empty() && missed.empty()) return {};
  const size_t allowed = predicted.targets.size() + (predicted.may_be_address ? 1 : 0);
  ++score.pointers;
  if (missed.empty() && confirmed.size() == allowed) ++score.exact;
  score.observed += confirmed.size() + missed.size();
  score.missed += missed.size();
  score.predicted += allowed;
  return descriptions;
}

}  // namespace evaluate

std::optional<double> ModelScore::soundness() const {
  return evaluate::Ratio(observed - missed, observed);
}

std::optional<double> ModelScore::precision() const {
  return evaluate::Ratio(observed - missed, predicted);
}

std::optional<double> ModelScore::exactness() const { return evaluate::Ratio(exact, pointers); }

std::vector<ModelScore> TotalScores(std::span<const Evaluation> evaluations) {
  std::vector<ModelScore> totals;
  for (const Evaluation& evaluation : evaluations) {
    for (const ModelScore& score : evaluation.scores) {
      const auto total = std::ranges::find(totals, score.model, &ModelScore::model);
      if (total == totals.end()) {
        totals.push_back(score);
        continue;
      }
      for (const auto count : {&ModelScore::modules, &ModelScore::pointers, &ModelScore::exact,
                               &ModelScore::observed, &ModelScore::missed, &ModelScore::predicted,
                               &ModelScore::legalized, &ModelScore::fell_back, &ModelScore::tags}) {
        (*total).*count += score.*count;
      }
      total->analyze_seconds += score.analyze_seconds;
    }
  }
  return totals;
}

}  // namespace qptr
