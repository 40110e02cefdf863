#include "checks/proofs.h"

#include <algorithm>
#include <bit>

#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/shape.h"

namespace qptr::ir::checks {
namespace {

// Further back, provenance says where the pointer is.
constexpr int kMostSteps = 16;
constexpr int kMostKnownBits = 16;

}  // namespace

// Sums that are this small do not wrap, and any other is without bounds.
Offsets Proofs::MovedBy(const Instruction& derivation, uint32_t position) const {
  if (derivation.op == Op::QOffset) {
    const int64_t offset = OffsetOperand(derivation);
    return offset == static_cast<int32_t>(offset) ? Offsets::Exactly(offset)
                                                  : Offsets::MultiplesOf(1);
  }
  if (derivation.op != Op::QIndex && derivation.op != Op::QStep) return {};
  const as::QIndex step(derivation);
  const IntegerRange index = ranges_.At(step.index(), position);
  if (step.stride() == 0 || index.IsEmpty()) return {};
  int64_t least = index.smin, greatest = index.smax;
  if (derivation.op == Op::QIndex) {  // It has a check of its own.
    least = std::max<int64_t>(least, 0);
    if (step.element_count() != 0 && step.length() == 0)
      greatest = std::min<int64_t>(greatest, step.element_count() - 1);
  }
  const int known = std::min(std::countr_one(index.zeros | index.ones), kMostKnownBits);
  const uint64_t period = uint64_t{LowestBit(step.stride())} << known;
  const uint64_t anchor = (index.ones & ((1U << known) - 1)) * step.stride();
  const Offsets all = Offsets::Exactly(static_cast<int64_t>(anchor)) +
                      Offsets::MultiplesOf(std::min<uint64_t>(period, 1 << kMostKnownBits));
  least = SaturatingMultiply(least, step.stride());
  greatest = SaturatingMultiply(greatest, step.stride());
  if (least < INT32_MIN || greatest > INT32_MAX) return all;
  return all.Within(least, greatest).value_or(all);
}

Proofs::Verdict Proofs::Of(const Touch& touch, uint32_t position) const {
  const Origins& whole = facts_.Of(touch.pointer);
  if (whole.MayBeAddress() || whole.Has(Origins::kBlurred) || whole.Has(Origins::kCrowd))
    return {.is_aligned = touch.alignment == 1};
  Id base = touch.pointer;
  Offsets moved;
  for (int steps = 0; steps < kMostSteps && web_.RoleOf(base) == Web::kDerived; ++steps) {
    moved = moved + MovedBy(module_.Def(base), position);
    base = as::PointerUse(module_.Def(base)).pointer();
  }
  const Origins& origins = facts_.Of(base);
  const int64_t bytes = touch.length != 0 ? static_cast<int64_t>(std::min<uint64_t>(
                                                ranges_.At(touch.length, position).umax, kEndless))
                                          : touch.bytes;
  Verdict verdict{
      .is_inside = !origins.targets.empty() && origins.IsPure() && !web_.MayBeUnset(base),
      .is_aligned = !origins.Has(Origins::kCrowd)};
  for (const PointerTarget& target : origins.targets) {
    const Allocation* allocation = allocations_.Find(target.root);
    const Offsets offsets = target.offsets + moved;
    verdict.is_inside &= allocation != nullptr && offsets.least >= 0 &&
                         offsets.greatest + bytes <= allocation->LeastSize();
    verdict.is_aligned &= offsets.stride % touch.alignment == 0 &&
                          FloorMod(offsets.anchor + touch.lead, touch.alignment) == 0;
  }
  return verdict;
}

}  // namespace qptr::ir::checks
