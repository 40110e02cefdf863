#include "analyze/origin_rules.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "analyze/crowds.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

using enum Origins::Flag;
using enum Origins::Trait;

constexpr uint8_t kPlain = kNull | kSmall | kNumber;
constexpr uint8_t kPieces = kLowWord | kHighWord;
constexpr uint8_t kAllBits = 64;
constexpr int64_t kNear = int64_t{1} << 31;

bool HasPlain(NodeFacts facts) { return (facts.flags & kPlain) != 0; }
bool IsForeignNumber(NodeFacts facts) { return facts.Has(kNumber) && facts.MayHoldAddress(); }

// Whether a bound that is known lies far from zero.
bool ReachesFar(const Offsets& offsets) {
  const auto is_far = [](int64_t bound) {
    return std::abs(bound) >= kNear && std::abs(bound) != kEndless;
  };
  return is_far(offsets.least) || is_far(offsets.greatest);
}

// Adds the targets of `from`, each at any offset.
void AddBlurred(TargetSets& sets, NodeFacts& to, NodeFacts from) {
  if (!from.IsLogical()) return;
  to.flags |= kBlurred;
  to.traits |= from.traits & (kDistance | kElement | kChosen);
  to.targets = sets.Join(to.targets, sets.Blurred(from.targets)).set;
}

// Adds the targets of `from`, moved by `delta`.
void AddMoved(TargetSets& sets, NodeFacts& to, NodeFacts from, const Offsets& delta) {
  if (!from.IsLogical()) return;
  to.flags |= from.flags & kBlurred;
  to.traits |= from.traits;
  const auto move = [&](const PointerTarget& target) {
    const Offsets offsets = target.offsets + delta;
    if (ReachesFar(offsets)) to.traits |= kFar;
    // Only the low word finds a place, and it may have wrapped.
    return std::abs(offsets.anchor) >= kNear ? Offsets::MultiplesOf(1) : offsets;
  };
  const TargetSet moved =
      sets.IsBlurred(from.targets) ? from.targets : sets.Map(from.targets, move);
  to.targets = sets.Join(to.targets, moved).set;
}

NodeFacts Scrambled(TargetSets& sets, NodeFacts from) {
  NodeFacts to{.flags = static_cast<uint8_t>(from.flags & kPlain),
               .outside_bits = from.outside_bits};
  AddBlurred(sets, to, from);
  return to;
}

// The bytes of a torn word are each from one of its pointers, or from zero.
NodeFacts Mended(TargetSets& sets, NodeFacts word) {
  const bool is_torn = word.Has(kTorn);
  word.traits &= ~kTorn;
  if (!is_torn || !word.IsLogical()) return word;
  if (word.Has(kSmall) || word.Has(kNumber) || sets.IsBlurred(word.targets))
    return Scrambled(sets, word);
  const TargetSpan targets = sets[word.targets];
  Offsets mixed = word.Has(kNull) ? Offsets() : targets[0].offsets;
  for (const PointerTarget& target : targets) mixed = mixed.Join(target.offsets);
  if (IsCrowd(targets.back().root) || mixed.least < 0) return Scrambled(sets, word);
  constexpr uint32_t kByte = 256;
  if (!mixed.IsExact() && mixed.greatest >= kByte) {
    const auto end = static_cast<int64_t>(std::bit_ceil<uint64_t>(mixed.greatest + 1));
    mixed = Offsets::Exactly(mixed.anchor) + Offsets::MultiplesOf(std::gcd(mixed.stride, kByte));
    mixed = mixed.Within(0, end - 1).value_or(mixed);
  }
  word.targets = sets.Map(word.targets, [&](const PointerTarget&) { return mixed; });
  return word;
}

NodeFacts WordOf(TargetSets& sets, NodeFacts whole, Origins::Trait which) {
  NodeFacts word = (whole.traits & kPieces) != 0 ? Scrambled(sets, whole) : whole;
  if (word.IsLogical()) word.traits |= which;
  if (which == kLowWord) return word;
  // Any number but an address is told by its low word.
  if (!whole.MayHoldAddress()) word.outside_bits = 0;
  if (HasPlain(whole))
    word.flags = (word.flags & ~kPlain) | (IsForeignNumber(whole) ? kNumber | kNull : kNull);
  return word;
}

// The high word says whether it is an address. Whole words of pointers into two allocations make
// no pointer, since the program cannot know where either lies.
NodeFacts Combined(TargetSets& sets, const OriginRule& rule, NodeFacts low, NodeFacts high,
                   bool is_settled) {
  NodeFacts whole{.outside_bits = high.outside_bits != 0 ? kAllBits : low.outside_bits};
  low.Has(kHighWord) ? AddBlurred(sets, whole, low) : AddMoved(sets, whole, low, {});
  high.Has(kLowWord) ? AddBlurred(sets, whole, high) : AddMoved(sets, whole, high, {});
  whole.traits = (whole.traits & ~kPieces) | (low.traits & kFar);
  if (whole.Has(kElement)) whole.traits |= kChosen;
  // Whatever lies above a plain low word, its bits have to be kept.
  whole.flags |= (low.flags | high.flags) & kNull;
  if (low.Has(kSmall) || low.Has(kNumber) || high.Has(kSmall)) whole.flags |= kSmall;

  const bool is_declared = rule.Has(OriginRule::kDeclared);
  const bool is_narrow_number = low.Has(kNumber) && (high.Has(kNull) || high.Has(kSmall));
  if (high.Has(kNumber) ||
      (is_narrow_number && (is_declared || (is_settled && !whole.IsLogical()))) ||
      (is_declared && is_settled && high.Has(kSmall) && !high.Has(kBlurred))) {
    whole.flags |= kNumber;
  }
  return whole;
}

// A chain stays in the allocation of its base. One on null takes what its index is.
NodeFacts Stepped(TargetSets& sets, const OriginRule& rule, NodeFacts base, NodeFacts index,
                  Phase phase) {
  NodeFacts result{.flags = static_cast<uint8_t>(base.flags & kPlain),
                   .traits = base.traits,
                   .outside_bits = base.outside_bits};
  AddMoved(sets, result, base, rule.delta);
  const bool is_long = index.MayHoldAddress() || ReachesFar(rule.delta);
  if (is_long || (HasPlain(base) && rule.delta.least < 0)) result.traits |= kFar;
  if (!base.Has(kNull) && !base.Has(kSmall)) return result;

  const bool is_only_plain = phase >= Phase::kNulls && !base.IsLogical();
  const bool adds_address = rule.Has(OriginRule::kAddsAddress);
  if (adds_address || is_only_plain) AddBlurred(sets, result, index);
  const bool is_address =
      IsForeignNumber(index) || (rule.Has(OriginRule::kWord) && index.Has(kNumber));
  const bool is_all_of_it =
      is_only_plain && phase == Phase::kNumbers && (is_address || (is_long && !index.IsLogical()));
  if (is_all_of_it || (IsForeignNumber(index) && adds_address)) {
    result.flags |= kNumber;
    result.outside_bits = kAllBits;
  }
  if (adds_address && index.Has(kNumber)) result.flags |= kSmall;
  return result;
}

// The plain numbers that a computation may give, once `result` has its targets.
void AddPlain(NodeFacts& result, const OriginRule& rule, NodeFacts a, NodeFacts b,
              bool is_settled) {
  const int taken = std::max(a.outside_bits, b.outside_bits);
  const int bits = taken == 0 ? 0 : std::min<int>(taken + rule.shift, kAllBits);
  result.outside_bits = bits > 1 ? bits : 0;  // One bit, such as a carry, is no part of an address.
  const bool holds_address =
      result.MayHoldAddress() || (rule.Has(OriginRule::kHalf) && result.outside_bits != 0);
  // Where the pointers cancel, what was mixed with them is left.
  if (holds_address && result.Has(kDistance)) result.flags |= kNumber;

  // Bits that were never set are some number.
  const auto may_be_plain = [&](NodeFacts operand) {
    return HasPlain(operand) || operand.Has(kDistance) || (is_settled && !operand.IsLogical());
  };
  if (!may_be_plain(a) || !may_be_plain(b)) return;
  if (HasPlain(a) || HasPlain(b)) result.flags |= kSmall;
  const bool has_number = a.Has(kNumber) || b.Has(kNumber);
  if (!a.IsLogical() && !b.IsLogical()) {
    if (is_settled && (has_number || result.MayHoldAddress())) result.flags |= kNumber;
    return;
  }
  // A null that stands for a logical pointer stays a sentinel, unless an address is added to it.
  const auto is_either = [](NodeFacts operand) {
    return operand.IsLogical() && operand.Has(kNumber);
  };
  const bool moves_word = rule.Has(OriginRule::kWord) && (a.Has(kDistance) || b.Has(kDistance));
  if (has_number && (holds_address || moves_word || is_either(a) || is_either(b)))
    result.flags |= kNumber;
}

NodeFacts Computed(TargetSets& sets, const OriginRule& rule, NodeFacts a, NodeFacts b,
                   bool is_settled) {
  NodeFacts result;
  AddBlurred(sets, result, a);
  AddBlurred(sets, result, b);
  const bool is_invertible = rule.kind != OriginRule::kCompute || rule.Has(OriginRule::kInvertible);
  const bool may_cancel = !is_invertible || (a.IsLogical() && b.IsLogical());
  if (result.IsLogical() && may_cancel) result.traits |= kDistance;
  AddPlain(result, rule, a, b, is_settled);
  return result;
}

// Whether both are always in the same allocation, so that their difference says nothing of it.
bool ShareTheirStart(TargetSets& sets, NodeFacts a, NodeFacts b) {
  const auto has_one_start = [&](NodeFacts facts) {
    return facts.flags == 0 && !facts.Has(kHighWord) && sets[facts.targets].size() == 1 &&
           !IsCrowd(sets[facts.targets][0].root) && !facts.Has(kElement);
  };
  return has_one_start(a) && has_one_start(b) && sets[a.targets][0].root == sets[b.targets][0].root;
}

NodeFacts Summed(TargetSets& sets, const OriginRule& rule, NodeFacts a, NodeFacts b, Phase phase) {
  const bool is_settled = phase == Phase::kNumbers;
  const bool subtracts = rule.kind == OriginRule::kSubtract;
  if (subtracts && phase == Phase::kTargets && !rule.delta.IsExact()) return {};
  if (subtracts && !rule.Has(OriginRule::kClasses) && ShareTheirStart(sets, a, b)) {
    const uint8_t bits = std::max(a.outside_bits, b.outside_bits);
    return {.flags = static_cast<uint8_t>(bits != 0 ? kSmall | kNumber : kSmall),
            .outside_bits = bits};
  }
  if (a.Has(kHighWord) || (b.IsLogical() && (subtracts || a.IsLogical()))) {
    NodeFacts result = Computed(sets, rule, a, b, is_settled);
    // Only from an address is there reason to take a pointer, however narrow the two are.
    if (subtracts && a.Has(kNumber) && b.IsLogical()) result.outside_bits = kAllBits;
    return result;
  }
  NodeFacts result;
  AddMoved(sets, result, a, rule.delta);
  // Nothing holds an integer to its allocation, and a low word alone does not borrow.
  const int64_t least = a.Has(kLowWord) ? 0 : -kNear;
  if (std::ranges::any_of(sets[result.targets], [&](const PointerTarget& target) {
        return target.offsets.least < least || target.offsets.greatest >= kNear ||
               (IsCrowd(target.root) && a.Has(kLowWord));
      })) {
    result.traits |= kFar;
  }
  AddPlain(result, rule, a, b, is_settled);
  return result;
}

NodeFacts WithLowBits(TargetSets& sets, const OriginRule& rule, NodeFacts from) {
  NodeFacts result = from.Has(kHighWord) ? Scrambled(sets, from) : from;
  if (from.Has(kNull) && rule.flipped != 0) result.flags |= kSmall;
  const Offsets any_bits = Offsets::Run(1, rule.alignment);
  const bool clears = rule.kept == 0 && rule.flipped == 0;
  result.targets = sets.Map(result.targets, [&](const PointerTarget& target) {
    const Offsets& offsets = target.offsets;
    // A crowd's members have low bits of their own.
    if (IsCrowd(target.root)) return clears ? offsets + -any_bits : offsets + -any_bits + any_bits;
    if (offsets.stride % rule.alignment != 0)
      return offsets.AlignedDown(rule.alignment) + (clears ? Offsets() : any_bits);
    const int64_t bits = FloorMod(offsets.anchor, rule.alignment);
    return offsets + Offsets::Exactly(((bits & rule.kept) ^ rule.flipped) - bits);
  });
  return result;
}

// What an operand with targets would be without them, if it would be anything.
std::optional<NodeFacts> PlainPartOf(const OriginRule& rule, NodeFacts operand, NodeFacts other) {
  // Bits that were never set may be put beside those of an address.
  const bool may_be_unset = rule.kind == OriginRule::kCompute && other.Has(kNumber);
  if (!operand.IsLogical() || (!HasPlain(operand) && !may_be_unset)) return std::nullopt;
  return NodeFacts{.flags = static_cast<uint8_t>(operand.flags & kPlain),
                   .traits = static_cast<uint8_t>(operand.traits & kFar),
                   .outside_bits = operand.outside_bits};
}

}  // namespace

Phase EarlierPhaseOf(const OriginRule& rule) {
  switch (rule.kind) {
    case OriginRule::kSubtract:
      return Phase::kDifferences;
    case OriginRule::kStep:
      return Phase::kNulls;
    case OriginRule::kRecall:
      return Phase::kRecalls;
    default:
      return Phase::kTargets;
  }
}

NodeFacts Apply(TargetSets& sets, const OriginRule& rule, NodeFacts a, NodeFacts b, Phase phase) {
  const bool is_settled = phase == Phase::kNumbers;
  NodeFacts result;
  switch (rule.kind) {
    case OriginRule::kCopy:
      return a;
    case OriginRule::kChoose:
      result = a;
      if (a.Has(kElement)) result.traits |= kChosen;
      return result;
    case OriginRule::kScramble:
      return Scrambled(sets, a);
    case OriginRule::kWiden:
      result = Scrambled(sets, a);
      result.outside_bits = std::min<uint8_t>(a.outside_bits, 32);
      return result;
    case OriginRule::kTear:
    case OriginRule::kSplice:
      result = rule.kind == OriginRule::kTear ? Scrambled(sets, a) : a;
      result.traits |= kTorn;
      return result;
    case OriginRule::kMend:
      return Mended(sets, a);
    case OriginRule::kExpose:
      result = a;
      if (a.Has(kNumber)) result.outside_bits = kAllBits;
      return result;
    case OriginRule::kLowWord:
      return WordOf(sets, a, kLowWord);
    case OriginRule::kHighWord:
      return WordOf(sets, a, kHighWord);
    case OriginRule::kCombine:
      return Combined(sets, rule, a, b, is_settled);
    case OriginRule::kStep:
      return Stepped(sets, rule, a, b, phase);
    case OriginRule::kAdd:
    case OriginRule::kSubtract:
      return Summed(sets, rule, a, b, phase);
    case OriginRule::kLowBits:
      return WithLowBits(sets, rule, a);
    case OriginRule::kCompute:
      return Computed(sets, rule, a, b, is_settled);
    case OriginRule::kDecide:
      // A choice between plain numbers can spell out the bits of its condition's operands.
      if (!is_settled || !a.IsLogical() || (b.IsLogical() && !b.Has(kDistance))) return result;
      AddBlurred(sets, result, a);
      result.traits |= kDistance;
      return result;
    case OriginRule::kRecall:
      // Constants alone make no address. Branches or tables may have spelled out a pointer in them.
      if (phase >= Phase::kRecalls && a.Has(kSmall) && !a.Has(kNumber) && !a.IsLogical() &&
          a.outside_bits == 0)
        AddBlurred(sets, result, b);
      return result;
    case OriginRule::kIfLogical:
      return a.IsLogical() ? b : result;
  }
  return result;
}

NodeFacts ApplyToMixed(TargetSets& sets, const OriginRule& rule, NodeFacts a, NodeFacts b,
                       Phase phase) {
  if (rule.kind == OriginRule::kRecall)
    return Apply(sets, rule, {.flags = static_cast<uint8_t>(a.flags & kSmall)}, b, phase);
  NodeFacts result = Apply(sets, rule, a, b, phase);
  if (rule.kind < OriginRule::kCombine || rule.kind == OriginRule::kLowBits) return result;
  const auto add = [&](NodeFacts first, NodeFacts second) {
    const NodeFacts more = Apply(sets, rule, first, second, phase);
    result = result.With(more);
    result.targets = sets.Join(result.targets, more.targets).set;
  };
  const std::optional<NodeFacts> plain_a = PlainPartOf(rule, a, b);
  const std::optional<NodeFacts> plain_b = PlainPartOf(rule, b, a);
  if (plain_a) add(*plain_a, b);
  if (plain_b) add(a, *plain_b);
  if (plain_a && plain_b) add(*plain_a, *plain_b);
  return result;
}

void RuleOutAddresses(Origins& origins) {
  origins.traits |= kNoAddress;
  if (!origins.Has(kNumber)) return;
  origins.flags = (origins.flags & ~kNumber) | kSmall;
  origins.traits |= kFar;
}

}  // namespace qptr::ir
