#include "analyze/origin_rules.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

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

bool HasPlain(const Origins& origins) { return (origins.flags & kPlain) != 0; }
bool IsForeignNumber(const Origins& origins) {
  return origins.Has(kNumber) && origins.MayHoldAddress();
}

// Whether a bound that is known lies far from zero.
bool ReachesFar(const Offsets& offsets) {
  const auto is_far = [](int64_t bound) {
    return std::abs(bound) >= kNear && std::abs(bound) != kEndless;
  };
  return is_far(offsets.least) || is_far(offsets.greatest);
}

// Adds the targets of `from`, each at any offset.
void AddBlurred(Origins& to, const Origins& from) {
  if (!from.IsLogical()) return;
  to.flags |= kBlurred;
  to.traits |= from.traits & (kDistance | kElement | kChosen);
  const Offsets anywhere = Offsets::MultiplesOf(1);
  to.targets.reserve(to.targets.size() + from.targets.size());
  for (const PointerTarget& target : from.targets) to.targets.push_back({target.root, anywhere});
}

// Adds the targets of `from`, moved by `delta`.
void AddMoved(Origins& to, const Origins& from, const Offsets& delta) {
  if (!from.IsLogical()) return;
  to.flags |= from.flags & kBlurred;
  to.traits |= from.traits;
  to.targets.reserve(to.targets.size() + from.targets.size());
  for (const PointerTarget& target : from.targets) {
    Offsets offsets = target.offsets + delta;
    if (ReachesFar(offsets)) to.traits |= kFar;
    // Only the low word finds a place, and it may have wrapped.
    if (std::abs(offsets.anchor) >= kNear) offsets = Offsets::MultiplesOf(1);
    to.targets.push_back({target.root, offsets});
  }
}

Origins Scrambled(const Origins& from) {
  Origins to{.flags = static_cast<uint8_t>(from.flags & kPlain), .outside_bits = from.outside_bits};
  AddBlurred(to, from);
  return to;
}

// The bytes of a torn word are each from one of its pointers, or from zero.
Origins Mended(Origins word) {
  const bool is_torn = word.Has(kTorn);
  word.traits &= ~kTorn;
  if (!is_torn || !word.IsLogical()) return word;
  Offsets mixed = word.Has(kNull) ? Offsets() : word.targets[0].offsets;
  for (const PointerTarget& target : word.targets) mixed = mixed.Join(target.offsets);
  if (word.Has(kSmall) || word.Has(kNumber) || IsCrowd(word.targets.back().root) || mixed.least < 0)
    return Scrambled(word);
  constexpr uint32_t kByte = 256;
  if (!mixed.IsExact() && mixed.greatest >= kByte) {
    const auto end = static_cast<int64_t>(std::bit_ceil<uint64_t>(mixed.greatest + 1));
    mixed = Offsets::Exactly(mixed.anchor) + Offsets::MultiplesOf(std::gcd(mixed.stride, kByte));
    mixed = mixed.Within(0, end - 1).value_or(mixed);
  }
  for (PointerTarget& target : word.targets) target.offsets = mixed;
  return word;
}

Origins WordOf(const Origins& whole, Origins::Trait which) {
  Origins word = (whole.traits & kPieces) != 0 ? Scrambled(whole) : whole;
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
Origins Combined(const OriginRule& rule, const Origins& low, const Origins& high, bool is_settled) {
  Origins whole{.outside_bits = high.outside_bits != 0 ? kAllBits : low.outside_bits};
  for (const auto& [word, misplaced] : {std::pair(&low, kHighWord), std::pair(&high, kLowWord)}) {
    word->Has(misplaced) ? AddBlurred(whole, *word) : AddMoved(whole, *word, {});
  }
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
Origins Stepped(const OriginRule& rule, const Origins& base, const Origins& index, Phase phase) {
  Origins result{.flags = static_cast<uint8_t>(base.flags & kPlain),
                 .traits = base.traits,
                 .outside_bits = base.outside_bits};
  AddMoved(result, base, rule.delta);
  const bool is_long = index.MayHoldAddress() || ReachesFar(rule.delta);
  if (is_long || (HasPlain(base) && rule.delta.least < 0)) result.traits |= kFar;
  if (!base.Has(kNull) && !base.Has(kSmall)) return result;

  const bool is_only_plain = phase >= Phase::kNulls && !base.IsLogical();
  const bool adds_address = rule.Has(OriginRule::kAddsAddress);
  if (adds_address || is_only_plain) AddBlurred(result, index);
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
void AddPlain(Origins& result, const OriginRule& rule, const Origins& a, const Origins& b,
              bool is_settled) {
  const int taken = std::max(a.outside_bits, b.outside_bits);
  const int bits = taken == 0 ? 0 : std::min<int>(taken + rule.shift, kAllBits);
  result.outside_bits = bits > 1 ? bits : 0;  // One bit, such as a carry, is no part of an address.
  const bool holds_address =
      result.MayHoldAddress() || (rule.Has(OriginRule::kHalf) && result.outside_bits != 0);
  // Where the pointers cancel, what was mixed with them is left.
  if (holds_address && result.Has(kDistance)) result.flags |= kNumber;

  // Bits that were never set are some number.
  const auto may_be_plain = [&](const Origins& operand) {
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
  const auto is_either = [](const Origins& operand) {
    return operand.IsLogical() && operand.Has(kNumber);
  };
  const bool moves_word = rule.Has(OriginRule::kWord) && (a.Has(kDistance) || b.Has(kDistance));
  if (has_number && (holds_address || moves_word || is_either(a) || is_either(b)))
    result.flags |= kNumber;
}

Origins Computed(const OriginRule& rule, const Origins& a, const Origins& b, bool is_settled) {
  Origins result;
  AddBlurred(result, a);
  AddBlurred(result, b);
  const bool may_cancel = !rule.Has(OriginRule::kInvertible) || (a.IsLogical() && b.IsLogical());
  if (result.IsLogical() && may_cancel) result.traits |= kDistance;
  AddPlain(result, rule, a, b, is_settled);
  return result;
}

// Whether both are always in the same allocation, so that their difference says nothing of it.
bool ShareTheirStart(const Origins& a, const Origins& b) {
  const auto has_one_start = [](const Origins& origins) {
    return origins.flags == 0 && !origins.Has(kHighWord) && origins.targets.size() == 1 &&
           !IsCrowd(origins.targets[0].root) && !origins.Has(kElement);
  };
  return has_one_start(a) && has_one_start(b) && a.targets[0].root == b.targets[0].root;
}

Origins Summed(OriginRule rule, const Origins& a, const Origins& b, Phase phase) {
  const bool is_settled = phase == Phase::kNumbers;
  const bool subtracts = rule.kind == OriginRule::kSubtract;
  if (subtracts && phase == Phase::kTargets && !rule.delta.IsExact()) return {};
  if (subtracts && !rule.Has(OriginRule::kClasses) && ShareTheirStart(a, b)) {
    const uint8_t bits = std::max(a.outside_bits, b.outside_bits);
    return {.flags = static_cast<uint8_t>(bits != 0 ? kSmall | kNumber : kSmall),
            .outside_bits = bits};
  }
  rule.options |= OriginRule::kInvertible;
  if (a.Has(kHighWord) || (b.IsLogical() && (subtracts || a.IsLogical()))) {
    Origins result = Computed(rule, a, b, is_settled);
    // Only from an address is there reason to take a pointer, however narrow the two are.
    if (subtracts && a.Has(kNumber) && b.IsLogical()) result.outside_bits = kAllBits;
    return result;
  }
  Origins result;
  AddMoved(result, a, rule.delta);
  // Nothing holds an integer to its allocation, and a low word alone does not borrow.
  const int64_t least = a.Has(kLowWord) ? 0 : -kNear;
  if (std::ranges::any_of(result.targets, [&](const PointerTarget& target) {
        return target.offsets.least < least || target.offsets.greatest >= kNear ||
               (IsCrowd(target.root) && a.Has(kLowWord));
      })) {
    result.traits |= kFar;
  }
  AddPlain(result, rule, a, b, is_settled);
  return result;
}

Origins WithLowBits(const OriginRule& rule, const Origins& from) {
  Origins result = from.Has(kHighWord) ? Scrambled(from) : from;
  if (from.Has(kNull) && rule.flipped != 0) result.flags |= kSmall;
  const Offsets any_bits = Offsets::Run(1, rule.alignment);
  const bool clears = rule.kept == 0 && rule.flipped == 0;
  for (auto& [root, offsets] : result.targets) {
    if (IsCrowd(root)) {
      // Its members have low bits of their own.
      offsets = clears ? offsets + -any_bits : offsets + -any_bits + any_bits;
    } else if (offsets.stride % rule.alignment == 0) {
      const int64_t bits = FloorMod(offsets.anchor, rule.alignment);
      offsets = offsets + Offsets::Exactly(((bits & rule.kept) ^ rule.flipped) - bits);
    } else {
      offsets = offsets.AlignedDown(rule.alignment) + (clears ? Offsets() : any_bits);
    }
  }
  return result;
}

Origins Unsorted(const OriginRule& rule, const Origins& a, const Origins& b, Phase phase) {
  const bool is_settled = phase == Phase::kNumbers;
  Origins result;
  switch (rule.kind) {
    case OriginRule::kCopy:
      return a;
    case OriginRule::kChoose:
      result = a;
      if (a.Has(kElement)) result.traits |= kChosen;
      return result;
    case OriginRule::kScramble:
      return Scrambled(a);
    case OriginRule::kWiden:
      result = Scrambled(a);
      result.outside_bits = std::min<uint8_t>(a.outside_bits, 32);
      return result;
    case OriginRule::kTear:
    case OriginRule::kSplice:
      result = rule.kind == OriginRule::kTear ? Scrambled(a) : a;
      result.traits |= kTorn;
      return result;
    case OriginRule::kMend:
      return Mended(a);
    case OriginRule::kExpose:
      result = a;
      if (a.Has(kNumber)) result.outside_bits = kAllBits;
      return result;
    case OriginRule::kLowWord:
      return WordOf(a, kLowWord);
    case OriginRule::kHighWord:
      return WordOf(a, kHighWord);
    case OriginRule::kCombine:
      return Combined(rule, a, b, is_settled);
    case OriginRule::kStep:
      return Stepped(rule, a, b, phase);
    case OriginRule::kAdd:
    case OriginRule::kSubtract:
      return Summed(rule, a, b, phase);
    case OriginRule::kLowBits:
      return WithLowBits(rule, a);
    case OriginRule::kCompute:
      return Computed(rule, a, b, is_settled);
    case OriginRule::kDecide:
      // A choice between plain numbers can spell out the bits of its condition's operands.
      if (!is_settled || !a.IsLogical() || (b.IsLogical() && !b.Has(kDistance))) return result;
      AddBlurred(result, a);
      result.traits |= kDistance;
      return result;
    case OriginRule::kRecall:
      // Constants alone make no address. Branches or tables may have spelled out a pointer in them.
      if (phase >= Phase::kRecalls && a.Has(kSmall) && !a.Has(kNumber) && !a.IsLogical() &&
          a.outside_bits == 0)
        AddBlurred(result, b);
      return result;
    case OriginRule::kIfLogical:
      return a.IsLogical() ? b : result;
  }
  return result;
}

// What an operand with targets would be without them, if it would be anything.
std::optional<Origins> PlainPartOf(const OriginRule& rule, const Origins& operand,
                                   const Origins& other) {
  // Bits that were never set may be put beside those of an address.
  const bool may_be_unset = rule.kind == OriginRule::kCompute && other.Has(kNumber);
  if (!operand.IsLogical() || (!HasPlain(operand) && !may_be_unset)) return std::nullopt;
  return Origins{.flags = static_cast<uint8_t>(operand.flags & kPlain),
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

Origins Apply(const OriginRule& rule, const Origins& a, const Origins& b, Phase phase) {
  Origins result = Unsorted(rule, a, b, phase);
  if (result.targets.size() > 1) SortAndJoin(result.targets);
  return result;
}

Origins ApplyToMixed(const OriginRule& rule, const Origins& a, const Origins& b, Phase phase) {
  if (rule.kind == OriginRule::kRecall)
    return Apply(rule, {.flags = static_cast<uint8_t>(a.flags & kSmall)}, b, phase);
  Origins result = Unsorted(rule, a, b, phase);
  const auto add = [&](const Origins& first, const Origins& second) {
    const Origins more = Unsorted(rule, first, second, phase);
    result.flags |= more.flags;
    result.traits |= more.traits;
    result.outside_bits = std::max(result.outside_bits, more.outside_bits);
    result.targets.insert(result.targets.end(), more.targets.begin(), more.targets.end());
  };
  const std::optional<Origins> plain_a = PlainPartOf(rule, a, b);
  const std::optional<Origins> plain_b = PlainPartOf(rule, b, a);
  if (plain_a) add(*plain_a, b);
  if (plain_b) add(a, *plain_b);
  if (plain_a && plain_b) add(*plain_a, *plain_b);
  if (result.targets.size() > 1) SortAndJoin(result.targets);
  return result;
}

void RuleOutAddresses(Origins& origins) {
  origins.traits |= kNoAddress;
  if (!origins.Has(kNumber)) return;
  origins.flags = (origins.flags & ~kNumber) | kSmall;
  origins.traits |= kFar;
}

}  // namespace qptr::ir
