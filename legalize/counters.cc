#include "legalize/counters.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

// Each counter is compared with those before it, and may search its block.
constexpr size_t kMostCounters = 16;

// A phi with two ways in, of which one brings the phi plus a step.
struct Counter {
  uint32_t position = 0;
  size_t back = 0;  // The operand that is that sum.
  Id step = 0;
};

class CounterMerger {
 public:
  explicit CounterMerger(Module& module)
      : module_(module), code_(module.code), builder_(module), replacements_(builder_) {}

  bool Run() {
    uint32_t previous = 0;
    for (const uint32_t at : PositionsOf<Op::Phi>(code_)) {
      if (std::exchange(previous, at) != at - 1) {
        kept_.clear();
        seen_ = 0;
      }
      if (const auto counter = AsCounter(at); counter && ++seen_ <= kMostCounters) Visit(*counter);
    }
    if (spare_sums_.empty()) return false;
    std::erase_if(code_, [](const Instruction& gone) { return gone.op == Op::Nop; });
    replacements_.Apply(code_);
    std::ranges::sort(spare_sums_);
    RemoveUnused(module_, [&](Id id) { return std::ranges::binary_search(spare_sums_, id); });
    return true;
  }

 private:
  std::optional<Counter> AsCounter(uint32_t position) const {
    const Instruction& phi = code_[position];
    // One that is NonUniform would have to stay as a copy.
    if (phi.count != 4 || module_.Has(phi.result, Decoration::NonUniform)) return std::nullopt;
    for (const size_t back : {0, 2}) {
      const as::Binary sum(module_.Def(phi[back]));
      if (sum.op != Op::IAdd || (sum.left() != phi.result && sum.right() != phi.result)) continue;
      return Counter{position, back, sum.left() == phi.result ? sum.right() : sum.left()};
    }
    return std::nullopt;
  }

  bool AreEqual(Id a, Id b) {
    const std::optional<int64_t> constant = ConstantValue(module_, a);
    return replacements_.Resolve(a) == replacements_.Resolve(b) ||
           (constant && constant == ConstantValue(module_, b));
  }

  bool Agree(const Counter& a, const Counter& b) {
    const Instruction &first = code_[a.position], &second = code_[b.position];
    return first.type == second.type && first[a.back + 1] == second[b.back + 1] &&
           AreEqual(first[2 - a.back], second[2 - b.back]) && AreEqual(a.step, b.step);
  }

  bool IsLaterInBlock(uint32_t position, Id value) const {
    while (code_[position].result != value && !IsTerminator(code_[position].op)) ++position;
    return code_[position].result == value;
  }

  void Visit(const Counter& counter) {
    const auto* twin =
        std::ranges::find_if(kept_, [&](const Counter& other) { return Agree(other, counter); });
    if (twin == kept_.end()) return kept_.push_back(counter);
    Instruction &kept = code_[twin->position], &gone = code_[counter.position];
    Id sum = kept[twin->back], spare = gone[counter.back];
    // A test at the end of this block reads such a sum, which so stays in any case.
    if (IsLaterInBlock(counter.position, spare)) std::swap(sum, spare);
    DropPromisesOfNoWrap(module_, sum);
    kept = module_.With(kept, twin->back, sum);
    spare_sums_.push_back(spare);
    replacements_.Add(gone.result, kept.result);
    gone = {};
  }

  Module& module_;
  std::vector<Instruction>& code_;
  Builder builder_;
  Replacements replacements_;
  absl::InlinedVector<Counter, kMostCounters> kept_;  // Of the present block,
  size_t seen_ = 0;                                   // which has had so many.
  std::vector<Id> spare_sums_;
};

}  // namespace

bool MergeCounters(Module& module) {
  return module.HasFlatPointers() && CounterMerger(module).Run();
}

}  // namespace qptr::ir
