#include "analyze/range_slices.h"

#include <algorithm>
#include <utility>

#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

using Range = IntegerRange;

// A slice is followed by recursion. What lies deeper may be anything.
constexpr int kDeepest = 48;
// Cycles that still grow after so many rounds may be anything. No value is open twice, so the work
// is in proportion to the module.
constexpr int kRoundsOfGrowing = 32;
constexpr int kRoundsOfShrinking = 4;
// Widening starts at once, and must not leap the bounds of a word.
constexpr uint64_t kWordStops[] = {INT32_MAX, UINT32_MAX, ~uint64_t{INT32_MAX}};

bool IsAny(const Range& range) { return !range.IsEmpty() && range == Range::Any(range.width); }

ValueFlow::Locals LocalsOf(const FunctionView& function, std::span<const uint32_t> positions) {
  const auto first = std::ranges::lower_bound(positions, function.range().begin);
  const bool holds_one = first != positions.end() && *first < function.range().end;
  return holds_one ? ValueFlow::kFollowLocals : ValueFlow::kLeaveLocals;
}

}  // namespace

RangeSlices::RangeSlices(const Module& module, std::span<const uint32_t> positions)
    : program_(module, ProgramFlow::kOnlyCallsNameFunctions),
      flow_(
          program_, [&](const FunctionView& function) { return LocalsOf(function, positions); },
          ValueFlow::kLeavePhis),
      analysis_(flow_, RangeGuards::kIntegersOnDemand) {
  constexpr size_t kUsualValues = 32;
  values_.Reserve(flow_.bound(), kUsualValues);
  for (const Passing& passing : flow_.passings()) {
    const as::TypeInt type(module.Def(flow_.TypeOf(passing.to)));
    if (type.op == Op::TypeInt && (type.width() == 64 || IsOfLocal(passing.to)))
      passings_.push_back(&passing);
  }
  std::ranges::sort(passings_, {}, [](const Passing* each) { return std::pair(each->to, each); });
}

Range RangeSlices::At(Id value, uint32_t position) {
  const auto read = [this](Id id) -> const Range& { return Read(id); };
  return analysis_.At(value, {read, program_.SiteOf(position)}, RangeAnalysis::kDepthOfAnswers);
}

const Range* RangeSlices::Solved(Id value) const {
  const Value* known = values_.Find(value);
  return known != nullptr ? &known->range : nullptr;
}

FlowSite RangeSlices::HomeOf(Id value) const {
  const uint32_t position = flow_.PositionOf(value);
  return position != 0 ? program_.SiteOf(position) : FlowSite();
}

bool RangeSlices::IsOfLocal(Id value) const {
  return flow_.IsMerge(value) || flow_.Def(value).op == Op::QLoad;
}

const Range& RangeSlices::Read(Id value) {
  if (value >= flow_.bound()) value = 0;
  if (!values_.contains(value)) {
    Add(value);
    if (depth_ == 0 && !open_.empty()) Settle();
  }
  has_read_open_ |= values_[value].is_open;
  return values_[value].range;
}

// Within a cycle, the value reads as empty until its first evaluation ends.
void RangeSlices::Add(Id value) {
  values_[value] = {};
  const bool outer = std::exchange(has_read_open_, false);
  ++depth_;
  const Range range = depth_ <= kDeepest ? Evaluate(value) : analysis_.Top(flow_.TypeOf(value));
  --depth_;
  const bool is_open = std::exchange(has_read_open_, outer) && !IsAny(range);
  values_[value] = {range, is_open};
  if (is_open) open_.push_back(value);
}

Range RangeSlices::Evaluate(Id value) {
  const auto read = [this](Id id) -> const Range& { return Read(id); };
  const Instruction definition = flow_.Def(value);
  if (IsConstant(definition.op)) return analysis_.Transfer(definition, {read, {}});
  if (flow_.Def(flow_.TypeOf(value)).op == Op::TypeBool) return Range::Any(1);
  if (flow_.IsMerge(value) || flow_.Covers(definition)) return JoinOverPassings(value);
  const FlowSite site = HomeOf(value);
  if (definition.op == Op::Phi && site.function != nullptr) return JoinOverEdges(definition, site);
  return analysis_.Transfer(definition, {read, site});
}

Range RangeSlices::JoinOverEdges(const Instruction& phi, const FlowSite& site) {
  const auto read = [this](Id id) -> const Range& { return Read(id); };
  Range range;
  for (size_t operand = 0; operand + 1 < phi.count && !IsAny(range); operand += 2) {
    const FlowSite edge{site.function, site.function->Find(phi[operand + 1]), site.block};
    if (edge.block != kNoNode)
      range = range.Join(analysis_.Pass({phi[operand], phi.result, edge}, {read, edge}));
  }
  return range;
}

Range RangeSlices::JoinOverPassings(Id value) {
  const auto read = [this](Id id) -> const Range& { return Read(id); };
  const auto passings = std::ranges::equal_range(passings_, value, {}, &Passing::to);
  const Range any = analysis_.Top(flow_.TypeOf(value));
  Range range = passings.empty() ? any : Range();
  for (const Passing* passing : passings) {
    if (passing->from == 0 || range == any) return any;
    // To find out whether a call may run would take the dominators of every caller.
    const RangeAnalysis::Reader of{read, passing->site};
    range = range.Join(IsOfLocal(value) ? analysis_.Pass(*passing, of)
                                        : analysis_.At(passing->from, of, 0));
  }
  return range;
}

void RangeSlices::Settle() {
  depth_ = 1;
  bool is_growing = true;
  for (int round = 0; is_growing && round < kRoundsOfGrowing; ++round) is_growing = Grow();
  if (is_growing) {
    for (const Id value : open_) values_[value].range = analysis_.Top(flow_.TypeOf(value));
  }
  // Ranges that hold give ranges that hold, so long as no new cycle starts out empty.
  depth_ = kDeepest;
  for (int round = 0; round < kRoundsOfShrinking && Shrink();) ++round;
  for (const Id value : open_) values_[value].is_open = false;
  open_.clear();
  depth_ = 0;
}

// Says whether any range grew. One that does may lead to more values, which join this round.
bool RangeSlices::Grow() {
  bool has_grown = false;
  for (size_t next = 0; next < open_.size();) {
    const Id value = open_[next++];
    const Range before = values_[value].range;
    Range grown = before.Join(Evaluate(value));
    if (grown == before) continue;
    const Op op = flow_.Def(value).op;
    if (op == Op::Phi || flow_.IsMerge(value) || op == Op::FunctionParameter || op == Op::Function)
      grown = analysis_.Widen(value, grown, before).Meet(grown.WidenTo(before, kWordStops));
    values_[value].range = grown;
    has_grown = true;
  }
  return has_grown;
}

// Wins back some of what widening lost, and says whether it did.
bool RangeSlices::Shrink() {
  bool has_shrunk = false;
  for (const Id value : open_) {
    const Range before = values_[value].range;
    const Range shrunk = Evaluate(value).Meet(before);
    values_[value].range = shrunk;
    has_shrunk |= shrunk != before;
  }
  return has_shrunk;
}

}  // namespace qptr::ir
