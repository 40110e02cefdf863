#include "legalize/walk_ends.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/places.h"
#include "legalize/editing.h"
#include "legalize/long_facts.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

// Each count may search its whole block, so only those among its first phis do.
constexpr uint32_t kMostPhis = 32;

struct Walk {
  RoundCount count;
  Id latch = 0;
  uint32_t entry_end = 0;  // Where the block before the loop starts to end.
  uint32_t index = 0;      // The place of a phi of 32 bits,
  int64_t step = 0;        // which goes up or down by one.
};

class WalkEnder {
 public:
  explicit WalkEnder(Module& module)
      : module_(module),
        builder_(module),
        splices_(builder_),
        places_(module),
        positions_(module.bound()) {
    for (uint32_t at = 0; at < module.code.size(); ++at) positions_[module.code[at].result] = at;
  }

  void Run(std::span<const RoundCount> counts) {
    std::vector<Walk> walks;
    LongFacts facts(module_);
    for (const RoundCount& count : counts) {
      const std::optional<Walk> walk = FindWalk(count);
      // A short count lets the index take no value twice. So do the bounds of a distance's access.
      if (walk && (count.IsDistance() || facts.EndsShortCount(positions_[count.test])))
        walks.push_back(*walk);
    }
    for (const Walk& walk : walks) Rewrite(walk);
    splices_.Commit();
    std::ranges::sort(old_steps_);
    if (!old_steps_.empty())
      RemoveUnused(module_, [&](Id id) { return std::ranges::binary_search(old_steps_, id); });
  }

 private:
  // Only an index that each round accesses memory with is sure to have a defined value.
  std::optional<Walk> FindWalk(const RoundCount& count) {
    const std::vector<Instruction>& code = module_.code;
    const uint32_t own = positions_[count.phi];
    uint32_t label = own;
    while (own - label < kMostPhis && code[label].op == Op::Phi) --label;
    if (code[label].op != Op::Label || code[label - 1].op != Op::Branch ||
        as::Branch(code[label - 1]).target_label() != code[label].result)
      return std::nullopt;
    const uint32_t entry_end = label - (IsMerge(code[label - 2].op) ? 2 : 1);
    const Id latch = code[own][code[own][0] == count.next ? 1 : 3];
    for (uint32_t at = own; !StartsBlockEnd(code[at].op); ++at) {
      if (!IsOneOf<Op::QLoad, Op::QStore>(code[at].op)) continue;
      const Place place = places_.Of(as::PointerUse(code[at]).pointer());
      if (count.IsDistance() && !IsElementFrom(count.first, place, latch)) continue;
      for (const Term& term : place.terms) {
        const uint32_t index = positions_[TakeOffConstant(module_, term.index).first];
        const int64_t step = index > label && index < at ? StepOf(code[index], latch) : 0;
        if (step == 1 || (step == -1 && !count.IsDistance()))
          return Walk{count, latch, entry_end, index, step};
      }
    }
    return std::nullopt;
  }

  // Whether the place is an element of a variable, whose index is a phi that starts at `first`.
  // An access there is in bounds only below 2^30, where no extension changes a difference.
  bool IsElementFrom(Id first, const Place& place, Id latch) const {
    if (module_.Def(place.base).op != Op::QVariable || place.terms.size() != 1) return false;
    const Term& term = place.terms.front();
    const Instruction phi = module_.Def(term.index);
    return term.stride >= 4 && place.offset >= 0 && place.offset < term.stride &&
           phi.op == Op::Phi && BeforeExtension(phi[2 - OperandFrom(phi, latch)]) == first;
  }

  // For a word that may have been extended and cut again.
  Id BeforeExtension(Id word) const {
    const as::Unary cut(module_.Def(word)), extension(module_.Def(cut.operand()));
    const auto converts = [](Op op) { return IsOneOf<Op::UConvert, Op::SConvert>(op); };
    const bool is_undone = converts(cut.op) && converts(extension.op) &&
                           builder_.WidthOf(extension.result) == 64 &&
                           module_.TypeOf(extension.operand()) == cut.type;
    return is_undone ? extension.operand() : word;
  }

  // What a round adds to a phi of 32 bits. Zero for anything else.
  int64_t StepOf(const Instruction& phi, Id latch) {
    if (phi.op != Op::Phi || phi.count != 4 || phi.type != builder_.Uint()) return 0;
    const auto [stepped, step] = TakeOffConstant(module_, phi[OperandFrom(phi, latch)]);
    return stepped == phi.result ? step : 0;
  }

  void Rewrite(const Walk& walk) {
    const Instruction count = module_.Def(walk.count.phi);
    const as::Binary test(module_.Def(walk.count.test));
    Instruction& index = module_.code[walk.index];
    const size_t back = OperandFrom(index, walk.latch);
    const Op move = walk.step > 0 ? Op::IAdd : Op::ISub;
    builder_.origin = test.origin;
    Id end = walk.count.last;
    if (!walk.count.IsDistance()) {
      const Id rounds = count[2 - OperandFrom(count, walk.latch)];
      end = builder_.Apply2(move, index[2 - back], builder_.Resize(index.type, rounds, false));
    }
    splices_.InsertBefore(walk.entry_end);
    splices_.ReplaceOutright(positions_[count.result]);

    // The index's own step may come only after the test.
    Id tested = index.result;
    if (test.left() == walk.count.next) {
      tested = builder_.Apply(move, index.result, 1);
      old_steps_.push_back(index[back]);
      index = module_.With(index, back, tested);
    }
    splices_.ReplaceOutright(positions_[walk.count.next]);
    module_.code[positions_[test.result]] =
        module_.Make(test.op, test.type, test.result, {tested, end}, test.origin);
  }

  Module& module_;
  Builder builder_;
  Splices splices_;
  const Places places_;
  std::vector<uint32_t> positions_;  // By id.
  std::vector<Id> old_steps_;
};

}  // namespace

void EndWalksOnIndices(Module& module, std::span<const RoundCount> counts) {
  if (!counts.empty()) WalkEnder(module).Run(counts);
}

}  // namespace qptr::ir
