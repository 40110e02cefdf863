#include "checks/plan.h"

#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "checks/proofs.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir::checks {
namespace {

// The length of the level of a descriptor array that `element` indexes, or 0 if it is not known.
Id LengthOfLevel(const Module& module, const as::QElement& element) {
  constexpr size_t kMostLevels = 16;
  size_t level = 0;
  Instruction array = module.Def(as::PointerUse(element).pointer());
  for (; array.op == Op::QElement && level < kMostLevels; ++level)
    array = module.Def(as::PointerUse(array).pointer());
  if (array.op != Op::QVariable) return 0;
  const Words lengths = VariableOp(array).descriptor_lengths;
  return level < lengths.size() ? lengths[level] : 0;
}

// Only the allocation bounds a kernel's indices.
std::optional<Check> CheckOfIndex(const Module& module, const Instruction& instruction) {
  if (module.HasFlatPointers()) return std::nullopt;
  if (instruction.op == Op::QIndex) {
    const as::QIndex chain(instruction);
    return Check{.index = chain.index(),
                 .count = chain.length() == 0 ? chain.element_count() : 0,
                 .length = chain.length()};
  }
  if (instruction.op != Op::QElement) return std::nullopt;
  const as::QElement element(instruction);
  return Check{.index = element.index(), .length = LengthOfLevel(module, element)};
}

class Planner {
 public:
  Planner(const Module& module, Shapes& shapes, const Allocations& allocations,
          const PointerFacts& facts, Web& web, Directory& directory, CheckCounts& counts)
      : module_(module),
        shapes_(shapes),
        facts_(facts),
        web_(web),
        directory_(directory),
        counts_(counts),
        proofs_(module, allocations, facts, web) {}

  std::vector<Check> Run() {
    for (const FunctionRange range : FunctionRanges(module_)) {
      const FunctionView view(module_, range);
      view_ = &view;
      made_.clear();
      for (block_ = 0; block_ < view.size(); ++block_) {
        for (uint32_t at = view.block(block_).begin; at < view.block(block_).terminator; ++at) {
          const Instruction& instruction = module_.code[at];
          if (const std::optional<Check> check = CheckOfIndex(module_, instruction))
            PlanIndex(*check, at);
          for (const Touch& touch : TouchesOf(module_, shapes_, instruction)) PlanTouch(touch, at);
        }
      }
    }
    return std::move(checks_);
  }

 private:
  using Key = std::tuple<Id, uint32_t, Id, uint32_t, uint32_t>;

  // Whether the same check has passed on every way here. If not, it is the one to look for next.
  bool IsRepeated(const Key& key) {
    const auto [earlier, is_new] = made_.try_emplace(key, block_);
    if (!is_new && view_->dominators().Dominates(earlier->second, block_)) return true;
    earlier->second = block_;
    return false;
  }

  void PlanIndex(Check check, uint32_t position) {
    const uint64_t count = check.length != 0  ? proofs_.Least(check.length, position)
                           : check.count != 0 ? check.count
                                              : UINT64_MAX;
    if (proofs_.IsBelow(check.index, count, position)) {
      ++counts_.proved;
    } else if (IsRepeated({check.index, check.count, check.length, 0, 0})) {
      ++counts_.repeated;
    } else {
      ++counts_.made;
      check.position = position;
      checks_.push_back(check);
    }
  }

  void PlanTouch(const Touch& touch, uint32_t position) {
    const Id pointer = touch.pointer;
    const Proofs::Verdict verdict = proofs_.Of(touch, position);
    const PointerFacts::Summary summary = facts_.SummaryOf(pointer);
    const bool is_lost = web_.IsLost(pointer);
    if (verdict.is_inside && verdict.is_aligned) {
      ++counts_.proved;
      return;
    }
    // A variable with a handle has to stay where the analysis of handles can follow it.
    if (summary.has_unknown_size || (is_lost && summary.has_handle)) {
      ++counts_.unseen;
      return;
    }
    if (IsRepeated({pointer, touch.bytes, touch.length, touch.alignment, touch.lead})) {
      ++counts_.repeated;
      return;
    }
    ++counts_.made;
    const Check& check = checks_.emplace_back(Check{
        .position = position,
        .touch = touch,
        .of_bounds = !verdict.is_inside,
        .of_alignment = !verdict.is_aligned,
        .takes_aligned_address = !verdict.is_aligned && summary.is_exposed && !summary.has_handle});
    if (is_lost || check.takes_aligned_address) web_.Need(pointer, kAddress);
    if (is_lost) return directory_.Plan(pointer, module_.code[view_->range().begin].result);
    web_.Need(pointer, kOffset);
    if (check.of_bounds) web_.Need(pointer, kSize);
  }

  const Module& module_;
  Shapes& shapes_;
  const PointerFacts& facts_;
  Web& web_;
  Directory& directory_;
  CheckCounts& counts_;
  const Proofs proofs_;
  std::vector<Check> checks_;
  const FunctionView* view_ = nullptr;
  Node block_ = 0;
  absl::flat_hash_map<Key, Node> made_;
};

}  // namespace

std::vector<Check> PlanChecks(const Module& module, Shapes& shapes, const Allocations& allocations,
                              const PointerFacts& facts, Web& web, Directory& directory,
                              CheckCounts& counts) {
  return Planner(module, shapes, allocations, facts, web, directory, counts).Run();
}

}  // namespace qptr::ir::checks
