// The lattice of offsets: an arithmetic progression, which gives alignment and range at once.

#ifndef QPTR_ANALYZE_OFFSETS_H_
#define QPTR_ANALYZE_OFFSETS_H_

#include <cstdint>
#include <numeric>
#include <optional>

#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// The numbers from `least` to `greatest` that equal `anchor` modulo `stride`.
//
// A join can only replace the stride by a divisor, 32 times at most. The range has no such bound,
// so whoever iterates calls `Widen` after a few changes.
struct Offsets {
  static Offsets Exactly(int64_t value) { return {value, value, value, 0}; }
  // Zero and the next multiples of `stride`; all of them for a count of zero.
  static Offsets Run(uint32_t stride, uint32_t count);
  static Offsets MultiplesOf(uint32_t stride);

  bool IsExact() const { return stride == 0; }
  bool AreMultiplesOf(int64_t unit) const { return stride % unit == 0 && anchor % unit == 0; }
  bool operator==(const Offsets&) const = default;
  Offsets operator+(const Offsets& other) const;
  Offsets operator-() const;
  Offsets Join(const Offsets& other) const;
  // Lifts each bound in which this has outgrown `before`.
  Offsets Widen(const Offsets& before) const;
  // What is left after rounding down to a multiple of a power of two.
  Offsets AlignedDown(uint32_t alignment) const;
  // These, less some that are no multiple of a power of two.
  Offsets AlignedOnly(uint32_t alignment) const;
  // Those from `first` to `last`, if there are any.
  std::optional<Offsets> Within(int64_t first, int64_t last) const;
  // Whether `size` bytes at one of these may overlap `other_size` bytes at one of the others.
  bool MayOverlap(int64_t size, const Offsets& other, int64_t other_size) const;

  int64_t least = 0;     // Or -kEndless.
  int64_t greatest = 0;  // Or kEndless.
  int64_t anchor = 0;    // The least, if there is one, and else the remainder.
  uint32_t stride = 0;
};

// What the few instructions that compute an integer show about it.
Offsets KnownValues(const Module& module, Id integer);

// The low bits of a sum: it equals `remainder` modulo `modulus`, which is a power of two.
struct Residue {
  void Add(const Offsets& values, uint32_t factor) {
    modulus = std::gcd(modulus, values.stride * factor);
    remainder += static_cast<uint32_t>(values.anchor) * factor;
  }

  uint32_t modulus;
  uint32_t remainder;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_OFFSETS_H_
