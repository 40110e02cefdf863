// Values as flat runs of scalars. Internal.

#ifndef QPTR_INTERPRET_VALUE_H_
#define QPTR_INTERPRET_VALUE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::interpret {

// The allocation that a pointer comes from. A number keeps it only to tell whether it dangles.
struct Provenance {
  explicit operator bool() const { return allocation != 0; }

  uint32_t allocation = 0;
  uint32_t lifetime = 0;  // An allocation serves one call after another.
};

struct Scalar {
  uint64_t bits = 0;  // Zero above the type's width.
  Provenance provenance = {};
};

// Widths are in bits, from 1 to 64.
constexpr uint64_t Truncate(uint64_t bits, uint32_t width) {
  return bits << (64 - width) >> (64 - width);
}
constexpr int64_t SignExtend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

// IEEE 754 numbers of 16, 32 or 64 bits, rounded to nearest even.
double DecodeFloat(uint64_t bits, uint32_t width);
uint64_t EncodeFloat(double number, uint32_t width);

// A view of a value's scalars. Nothing has checked the types of operands, so a scalar that is not
// there reads as zero and is not written. A single one stands for every component.
struct Value {
  size_t size() const { return scalars.size(); }
  Scalar operator[](size_t i) const {
    return size() == 1 ? scalars[0] : i < size() ? scalars[i] : Scalar{};
  }
  uint64_t Unsigned(size_t i = 0) const { return (*this)[i].bits; }
  int64_t Signed(size_t i = 0) const { return SignExtend(Unsigned(i), width); }
  double Float(size_t i = 0) const { return DecodeFloat(Unsigned(i), width); }

  void Put(size_t i, Scalar scalar) const {
    if (i < size()) scalars[i] = scalar;
  }
  void Set(size_t i, uint64_t bits, Provenance provenance = {}) const {
    Put(i, {Truncate(bits, width), provenance});
  }
  void SetFloat(size_t i, double number) const { Set(i, EncodeFloat(number, width)); }
  // Copies `source` to the scalars from `first` on.
  void Assign(const Value& source, size_t first = 0) const {
    for (size_t i = 0; i < source.size(); ++i) Put(first + i, source.scalars[i]);
  }
  // A member or an element, which is empty if there is none.
  Value Part(uint64_t number) const;

  std::span<Scalar> scalars;
  const ir::Shape* shape = nullptr;
  uint32_t width = 64;                 // Of the first scalar.
  const ir::Module* module = nullptr;  // If it has a shape.
};

// Whether a value of this shape is one scalar. That includes the handles that chains can index.
inline bool IsScalar(const ir::Shape& shape) { return !shape.IsSplittable(); }

// The bits of a shape's first scalar, which for an integer may be any number.
uint32_t BitsOf(const ir::Module& module, const ir::Shape& shape);
// Those that a Scalar holds of it. See interpret/wide.h for integers that have more.
inline uint32_t WidthOf(const ir::Module& module, const ir::Shape& shape) {
  return std::min(BitsOf(module, shape), 64U);
}

// Calls `visit(const ir::Shape& leaf, int64_t offset)` for each scalar, in the order of a value's.
// It recurses as deep as types nest, which reading has limited.
template <typename Visit>
void ForEachLeaf(const ir::Shape& shape, int64_t offset, const Visit& visit) {
  if (IsScalar(shape)) return visit(shape, offset);
  for (uint32_t number = 0; shape.scalars != 0 && number < shape.parts(); ++number) {
    const ir::Field part = shape.Part(number);
    ForEachLeaf(*part.shape, ir::Saturate(offset + part.offset), visit);
  }
}

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_VALUE_H_
