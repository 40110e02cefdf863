// The transfer functions of the provenance analysis. Internal.
//
// No rule drops a target. What a rule cannot follow exactly it blurs, which keeps every target at
// any offset, and kCompute does that for any instruction at all.

#ifndef QPTR_ANALYZE_ORIGIN_RULES_H_
#define QPTR_ANALYZE_ORIGIN_RULES_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "analyze/offsets.h"
#include "analyze/origins.h"
#include "analyze/target_sets.h"

namespace qptr::ir {

// `Origins` as the solver holds them, in one register.
struct NodeFacts {
  uint64_t bits() const { return std::bit_cast<uint64_t>(*this); }
  bool operator==(NodeFacts other) const { return bits() == other.bits(); }
  bool Has(Origins::Flag flag) const { return (flags & flag) != 0; }
  bool Has(Origins::Trait trait) const { return (traits & trait) != 0; }
  bool IsLogical() const { return targets != 0; }
  bool MayHoldAddress() const { return Origins{.outside_bits = outside_bits}.MayHoldAddress(); }

  // These, with all of `more` but its targets.
  NodeFacts With(NodeFacts more) const {
    constexpr auto kBitSets = std::bit_cast<uint64_t>(std::array<uint8_t, 8>{0xFF, 0xFF});
    auto all = std::bit_cast<NodeFacts>(bits() | (more.bits() & kBitSets));
    all.outside_bits = std::max(outside_bits, more.outside_bits);
    return all;
  }

  uint8_t flags = 0;
  uint8_t traits = 0;
  uint8_t outside_bits = 0;
  uint8_t unused = 0;
  TargetSet targets = 0;
};

// Gives the facts of a result from those of its operands, `a` and `b`.
struct OriginRule {
  enum Kind : uint8_t {
    kCopy,
    kChoose,    // `a` is one of several values.
    kScramble,  // Some of the bits of `a`, in another place.
    kTear,      // The same, as part of a word of memory.
    kSplice,    // The word `a`, of which only some bytes may be copied.
    kMend,      // The word `a` as it is read from memory.
    kWiden,     // A narrow `a`, extended.
    kExpose,    // The pointer `a` as an integer.
    kLowWord,
    kHighWord,
    kCombine,    // The low word `a` and the high word `b`.
    kStep,       // The pointer `a` moved by `delta`, which the index `b` gives if it varies.
    kAdd,        // `a` plus `b`, which is among `delta` if it is plain. Each side has such a rule.
    kSubtract,   // `a` minus `b`, whose negation is among `delta`.
    kLowBits,    // `a` with its bits below `alignment` changed by a constant.
    kCompute,    // Anything else that depends on nothing but `a` and `b`.
    kDecide,     // The condition `a` of a choice, whose result so far is `b`.
    kRecall,     // The integer `a` as a pointer, where `b` is every pointer that became an integer.
    kIfLogical,  // `b`, if `a` has any target.
  };
  enum Option : uint8_t {
    kInvertible = 1,   // kCompute: with one operand given, the result tells the other.
    kHalf = 2,         // The result is narrower than a pointer, and may be part of one.
    kWord = 4,         // The result is as wide as a pointer of four bytes.
    kAddsAddress = 8,  // kStep: the index may be an address, even where `a` may be logical.
    kDeclared = 16,    // kCombine: the module declares addresses, so any number may be one.
    kClasses = 32,  // A root stands for its class, so equal targets may be different allocations.
  };

  bool operator==(const OriginRule&) const = default;
  bool Has(Option option) const { return (options & option) != 0; }
  bool DependsOnPhase(NodeFacts a) const {
    if (kind == kStep) return a.Has(Origins::kNull) || a.Has(Origins::kSmall);
    return kind >= kCombine && kind != kLowBits;
  }

  static constexpr size_t kKinds = kIfLogical + 1;

  Kind kind = kCopy;
  uint8_t options = 0;
  int8_t shift = 0;  // kCompute: how many bits wider it may make a number.
  uint32_t alignment = 1;
  uint32_t kept = 0;  // kLowBits: they become `(bits & kept) ^ flipped`.
  uint32_t flipped = 0;
  Offsets delta = {};
};

// Facts cannot be taken back. So a rule that asks which targets an operand lacks waits until they
// have gone as far as they can without it, and the order of solving makes no address of a pointer.
enum class Phase : uint8_t {
  kTargets,
  kDifferences,  // It is known which pointers share their one target.
  kNulls,        // It is known which steps are on nothing but null.
  kRecalls,      // It is known which integers have no target.
  kNumbers,      // An operand with no target is plain.
};
inline constexpr size_t kPhases = static_cast<size_t>(Phase::kNumbers) + 1;

// The phase before the last in which the rule begins to give more, or else the first.
Phase EarlierPhaseOf(const OriginRule& rule);

// Whether a rule of this kind gives just `a`, as most of those that run do.
inline bool PassesOn(uint32_t kind, NodeFacts a) {
  const uint32_t kinds = 1 << OriginRule::kCopy |
                         (a.Has(Origins::kElement) ? 0 : 1 << OriginRule::kChoose) |
                         (a.Has(Origins::kTorn) ? 0 : 1 << OriginRule::kMend);
  return (kinds >> kind & 1) != 0;
}

NodeFacts Apply(TargetSets& sets, const OriginRule& rule, NodeFacts a, NodeFacts b, Phase phase);
// The same, for operands that may have more targets than the program gives them. Some rules tell a
// plain number by its lack of targets, so this adds what they give without those.
NodeFacts ApplyToMixed(TargetSets& sets, const OriginRule& rule, NodeFacts a, NodeFacts b,
                       Phase phase);

// Any number then keeps all its bits, but leads nowhere.
void RuleOutAddresses(Origins& origins);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_RULES_H_
