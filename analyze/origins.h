// The facts of the provenance analysis: what one scalar may be.
//
// Allocations lie in one flat 64-bit space, each at a multiple of 2^32. On every run, a scalar is
// a plain number that the flags allow, or the start of a target plus one of its offsets, or, if it
// is blurred, anything that is computed from the targets' addresses.

#ifndef QPTR_ANALYZE_ORIGINS_H_
#define QPTR_ANALYZE_ORIGINS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analyze/offsets.h"
#include "qptr/instruction.h"

namespace qptr::ir {

// A longer list of targets is kept once, as a crowd, and shared by the values that have it.
inline constexpr size_t kMostTargets = 16;

struct PointerTarget {
  bool operator==(const PointerTarget&) const = default;

  Id root;
  Offsets offsets;
};

using Targets = std::vector<PointerTarget>;  // By root.

// With nothing set, the scalar is never computed, or is read from bytes that nothing writes.
struct Origins {
  enum Flag : uint8_t {
    kNull = 1,     // Zero, or null as a chain has moved it.
    kSmall = 2,    // A number that is no address where it meets a logical pointer: a sentinel.
    kNumber = 4,   // Any other number. As a pointer, it is an address.
    kBlurred = 8,  // Computed from the targets in a way that need not give a pointer.
    kCrowd = 16,   // The targets are too many to list here. All are among Provenance::crowd().
  };
  // Internal.
  enum Trait : uint8_t {
    kTorn = 1,         // A word of memory whose bytes may come from different stores.
    kDistance = 2,     // The targets' addresses may have cancelled, and left a plain number.
    kFar = 4,          // It may be 2 GiB or more from its target, or below null.
    kLowWord = 8,      // It may be only the low word of what the other facts describe,
    kHighWord = 16,    // or only the high one.
    kElement = 32,     // A target may be one buffer of a descriptor array.
    kChosen = 64,      // Invocations that run together may then have chosen different ones.
    kNoAddress = 128,  // The module has no addresses, so no number is one.
  };

  bool Has(Flag flag) const { return (flags & flag) != 0; }
  bool Has(Trait trait) const { return (traits & trait) != 0; }
  bool IsLogical() const { return !targets.empty() || Has(kCrowd); }
  bool MayBeAddress() const {
    return Has(kNumber) || (Has(kSmall) && !IsLogical() && !Has(kNoAddress));
  }
  // Whether it need not lie within 2 GiB of a target or of null.
  bool IsWild() const { return Has(kNumber) || Has(kBlurred) || Has(kFar); }
  // Whether what it has taken in is more than an index of 32 bits, scaled.
  bool MayHoldAddress() const { return outside_bits > 48; }
  // Whether it is always a target plus an offset of 32 bits with a sign.
  bool IsPure() const { return (flags & ~kCrowd) == 0 && !Has(kFar); }

  uint8_t flags = 0;
  Targets targets;
  uint8_t traits = 0;  // Internal.
  // Internal: how wide a number from outside the shader it may have taken in, seen or hidden.
  uint8_t outside_bits = 0;
  Id crowd = 0;  // Internal: under kCrowd, the one that has the targets.
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGINS_H_
