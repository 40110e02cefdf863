#include "analyze/target_sets.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace qptr::ir {
namespace {

// What is kept costs more than what is only looked at.
constexpr int64_t kStepsPerKeptTarget = 3;

}  // namespace

TargetSets::TargetSets(size_t expected, int64_t& steps)
    : steps_(steps), memory_((expected + 1) * sizeof(PointerTarget)), index_(expected) {
  sets_.reserve(expected + 1);
  sets_.push_back({});
  scratch_.reserve(2 * kMostTargets);
}

TargetSet TargetSets::Of(TargetSpan targets) {
  if (targets.empty()) return 0;
  // Most name one place, and serve only to reach it.
  if (targets.size() == 1 && targets[0].offsets.IsExact()) return OfNew(targets);
  uint64_t hash = 0;
  for (const auto& [root, offsets] : targets) hash = Stir(hash, HashOf(root, offsets));
  const auto next = static_cast<TargetSet>(sets_.size());
  const TargetSet set = index_.FindOrAdd(
      hash, next, [&](TargetSet known) { return std::ranges::equal((*this)[known], targets); });
  steps_ -= std::ssize(targets);
  return set != next ? set : OfNew(targets);
}

TargetSet TargetSets::OfNew(TargetSpan targets) {
  const auto size = static_cast<uint32_t>(targets.size());
  steps_ -= kStepsPerKeptTarget * size;
  PointerTarget* const kept =
      std::pmr::polymorphic_allocator<PointerTarget>(&memory_).allocate(size);
  std::ranges::uninitialized_copy(targets, std::span(kept, size));
  sets_.push_back({kept, size, kUnknown});
  return static_cast<TargetSet>(sets_.size() - 1);
}

TargetSet TargetSets::Blur(TargetSet set) {
  const Offsets anywhere = Offsets::MultiplesOf(1);
  const TargetSet blurred = Map(set, [&](const PointerTarget&) { return anywhere; });
  return sets_[set].blurred = sets_[blurred].blurred = blurred;
}

TargetSets::Joined TargetSets::Merge(TargetSet first, TargetSet second) {
  const TargetSpan known = (*this)[first];
  auto next = known.begin();
  bool has_spread = false;
  scratch_.clear();
  for (const PointerTarget& target : (*this)[second]) {
    while (next != known.end() && next->root < target.root) scratch_.push_back(*next++);
    Offsets& offsets = scratch_.emplace_back(target).offsets;
    if (next == known.end() || next->root != target.root) continue;
    offsets = next->offsets.Join(offsets);
    has_spread |= offsets != next++->offsets;
  }
  scratch_.insert(scratch_.end(), next, known.end());
  steps_ -= std::ssize(scratch_);
  return {has_spread || scratch_.size() != known.size() ? Of(scratch_) : first, has_spread};
}

TargetSet TargetSets::Widened(TargetSet set, TargetSet before) {
  TargetSpan rest = (*this)[before];
  return Map(set, [&](const PointerTarget& target) {
    if (rest.empty() || rest.front().root != target.root) return target.offsets;
    const Offsets old = std::exchange(rest, rest.subspan(1)).front().offsets;
    return old == target.offsets ? old : target.offsets.Widen(old);
  });
}

}  // namespace qptr::ir
