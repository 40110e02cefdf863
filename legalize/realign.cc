#include "legalize/realign.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "analyze/offsets.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

// The unit that the whole offset is a multiple of: by promise, or by how its indices are computed.
uint32_t KnownAlignment(const Module& module, const Place& place, const Shape& shape,
                        const Access& access) {
  const uint32_t promised = PromisedAlignment(shape, access);
  Residue sum{shape.scalar_size, static_cast<uint32_t>(place.offset)};
  for (const Term& term : place.terms) sum.Add(KnownValues(module, term.index), term.stride);
  return std::max(std::min(promised, shape.scalar_size), std::gcd(sum.modulus, sum.remainder));
}

// Folds the terms that are no multiple of `unit` into one that is. Gives 0 if there are none.
Id EmitRealigned(Builder& builder, Place place, uint32_t unit) {
  Terms fine;
  Terms coarse;
  for (const Term& term : place.terms) (term.stride % unit == 0 ? coarse : fine).push_back(term);
  if (fine.empty()) return 0;
  const int64_t remainder = FloorMod(place.offset, unit);
  const Id index = EmitQuotient(builder, Linear::Of(remainder, fine), unit, /*any_sign=*/true);
  Site range;
  range.offset = remainder;
  range.terms = fine;
  range.ResetRange();
  place.offset -= remainder;
  place.terms = coarse;
  for (Term& term : place.terms) term.lead -= remainder;
  const Id start = Rederive(builder, place, place.base, [](Id same) { return same; });
  if (range.first < 0) return builder.Step(start, index, unit);
  const bool is_open =
      range.last > std::numeric_limits<int32_t>::max() || std::ranges::any_of(fine, &Term::length);
  return builder.Element(start, index, unit,
                         is_open ? 0 : static_cast<uint32_t>(range.last / unit + 1));
}

}  // namespace

bool Realign(Module& module, const Pointers& pointers) {
  if (!pointers.places.has_fine_strides()) return false;
  Builder builder(module);
  Shapes shapes(module);
  size_t copied = 0;
  for (const uint32_t position : FetchedAhead(module, pointers.accesses, pointers.places.table())) {
    const Instruction& instruction = module.code[position];
    const uint32_t stride_alignment =
        pointers.places.StrideAlignment(as::PointerUse(instruction).pointer());
    if (stride_alignment >= 8) continue;
    const Access access = AsAccess(module, instruction);
    if (access.kind == Access::kLength) continue;
    const Shape& shape = shapes.Of(access);
    if (stride_alignment >= shape.scalar_size || shape.has_handle) continue;
    const Place place = pointers.places.Of(access.pointer);
    if (pointers.roots.Find(place.base) == nullptr) continue;
    const uint32_t unit = KnownAlignment(module, place, shape, access);
    if (unit <= stride_alignment) continue;
    if (copied == 0) builder.Reserve();
    builder.Copy(copied, position);
    builder.origin = instruction.origin;
    const Id pointer = EmitRealigned(builder, place, unit);
    builder.code.push_back(
        pointer != 0 ? module.With(instruction, as::PointerUse::kPointer, pointer) : instruction);
    copied = position + 1;
  }
  if (copied == 0) return false;
  builder.Copy(copied, module.code.size());
  builder.Commit();
  return true;
}

}  // namespace qptr::ir
