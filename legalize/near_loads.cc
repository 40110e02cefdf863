#include "legalize/near_loads.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "legalize/editing.h"
#include "legalize/reordering.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

constexpr int64_t kWidestLoad = 16;  // In bytes, that a GPU has.
// These bound the work for a load, and the time for which its value takes a register.
constexpr size_t kMostElements = 8, kLongestMove = 256;

// Zero unless it is a number or a vector of them.
int64_t SizeOf(const Module& module, Id type) {
  const as::TypeVector vector(module.Def(type));
  const bool is_vector = vector.op == Op::TypeVector;
  const as::NumberType number(module.Def(is_vector ? vector.component_type() : type));
  if (!IsOneOf<Op::TypeInt, Op::TypeFloat>(number.op)) return 0;
  return int64_t{number.width() / 8} * (is_vector ? vector.component_count() : 1);
}

// The loads that one block has of one element. They move together, or they could not be joined.
struct ElementLoads {
  bool AreOf(const Place& other) const {
    const auto is_same = [](const Term& a, const Term& b) {
      return a.index == b.index && a.stride == b.stride;
    };
    return place.base == other.base && std::ranges::equal(place.terms, other.terms, is_same);
  }

  Place place;
  int64_t begin, end;  // The bytes that they span.
  absl::InlinedVector<uint32_t, 4> positions;
};

class LoadGatherer {
 public:
  LoadGatherer(Module& module, const Pointers& pointers)
      : module_(module), pointers_(pointers), builder_(module), splices_(builder_) {}

  bool Run() {
    for (const uint32_t position :
         FetchedAhead(module_, pointers_.accesses, FetchedAhead::kOperands)) {
      if (module_.code[position].op == Op::QLoad) Visit(position);
    }
    EndBlock();
    if (splices_.empty()) return false;
    splices_.Commit();
    return true;
  }

 private:
  void Visit(uint32_t position) {
    const as::QLoad load(module_.code[position]);
    const Root* buffer = pointers_.roots.Find(pointers_.places.Base(load.pointer()));
    if (buffer == nullptr || !MayBeReordered(module_, load, *buffer)) return;
    const Place place = pointers_.places.Of(load.pointer());
    const int64_t size = SizeOf(module_, load.type);
    // With no index, all invocations share the load, and it costs little.
    if (place.terms.empty() || size == 0) return;

    const auto passed = Between(std::exchange(latest_, position), position);
    if (std::ranges::find(passed, Op::Label, &Instruction::op) != passed.end()) EndBlock();
    const auto known = std::ranges::find_if(
        in_block_, [&](const ElementLoads& loads) { return loads.AreOf(place); });
    if (known != in_block_.end()) {
      known->begin = std::min(known->begin, place.offset);
      known->end = std::max(known->end, place.offset + size);
      known->positions.push_back(position);
    } else if (in_block_.size() < kMostElements) {
      in_block_.push_back({place, place.offset, place.offset + size, {position}});
    }
  }

  void EndBlock() {
    for (ElementLoads& loads : in_block_) {
      if (std::ranges::any_of(earlier_, [&](ElementLoads& to) { return MoveUp(loads, to); }))
        continue;
      if (earlier_.size() == kMostElements) earlier_.erase(earlier_.begin());
      earlier_.push_back(std::move(loads));
    }
    in_block_.clear();
  }

  // Says whether they have moved.
  bool MoveUp(const ElementLoads& loads, ElementLoads& to) {
    const int64_t begin = std::min(loads.begin, to.begin), end = std::max(loads.end, to.end);
    if (!to.AreOf(loads.place) || end - begin > kWidestLoad ||
        !MayMoveOver(Between(to.positions.front(), loads.positions.back()),
                     *pointers_.roots.Find(to.place.base)))
      return false;
    to.begin = begin;
    to.end = end;
    for (const uint32_t position : loads.positions) {
      const as::QLoad load(module_.code[position]);
      builder_.origin = load.origin;
      const Id pointer =
          Rederive(builder_, pointers_.places.Of(load.pointer()), to.place.base, std::identity());
      builder_.code.push_back(module_.With(load, as::QLoad::kPointer, pointer));
      splices_.InsertBefore(to.positions.front());
      splices_.ReplaceOutright(position);
    }
    return true;
  }

  std::span<const Instruction> Between(uint32_t first, uint32_t end) const {
    return std::span(module_.code).subspan(first, end - first);
  }

  // No branch may enter or leave that code, which also bars a loop. Nor does a load pass a switch
  // or a return, as those have effects.
  bool MayMoveOver(std::span<const Instruction> between, const Root& buffer) {
    if (between.size() > kLongestMove) return false;
    std::vector<Id> ahead;  // The target of each branch that has yet to arrive.
    for (const Instruction& other : between) {
      if (other.op == Op::Label) {
        const size_t arrivals = std::erase(ahead, other.result);
        if (arrivals == 0 || arrivals != BranchesTo(other.result)) return false;
      } else if (IsOneOf<Op::Branch, Op::BranchConditional>(other.op)) {
        ForEachTarget(module_, other, [&](size_t operand) { ahead.push_back(other[operand]); });
      } else if (other.op != Op::Phi && !IsMerge(other.op) &&
                 !MayPass(module_, pointers_, Access::kLoad, buffer, other)) {
        return false;
      }
    }
    return ahead.empty();
  }

  uint32_t BranchesTo(Id label) {
    if (branches_.empty()) {
      for (const uint32_t at :
           PositionsOf<Op::Branch, Op::BranchConditional, Op::Switch>(module_.code)) {
        const Instruction& branch = module_.code[at];
        ForEachTarget(module_, branch, [&](size_t operand) { ++branches_[branch[operand]]; });
      }
    }
    return branches_.ValueOr(label);
  }

  Module& module_;
  const Pointers& pointers_;
  Builder builder_;
  Splices splices_;
  uint32_t latest_ = 0;  // The load that was looked at last.
  absl::InlinedVector<ElementLoads, kMostElements> in_block_, earlier_;
  IdMap<uint32_t> branches_;  // By label, once they are needed.
};

}  // namespace

bool GatherNearLoads(Module& module, Analyses& analyses) {
  return module.HasFlatPointers() && LoadGatherer(module, analyses.pointers()).Run();
}

}  // namespace qptr::ir
