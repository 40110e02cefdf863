#include "interpret/value.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "qptr/named_operands.h"

namespace qptr::interpret {

double DecodeFloat(uint64_t bits, uint32_t width) {
  if (width == 64) return std::bit_cast<double>(bits);
  if (width == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint64_t EncodeFloat(double number, uint32_t width) {
  if (width == 64) return std::bit_cast<uint64_t>(number);
  if (width == 32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  const uint64_t sign = std::signbit(number) ? 0x8000 : 0;
  const double magnitude = std::abs(number);
  if (std::isnan(number)) return sign | 0x7E00;
  if (magnitude >= 65520) return sign | 0x7C00;
  // The leading bit of the significand adds one to the exponent's field.
  const int exponent = std::max(magnitude == 0 ? -14 : std::ilogb(magnitude), -14);
  const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | (((exponent + 14) << 10) + significand);
}

uint32_t BitsOf(const ir::Module& module, const ir::Shape& shape) {
  const ir::Shape* leaf = &shape;
  while (!leaf->IsLeaf() && leaf->parts() != 0) leaf = leaf->Part(0).shape;
  if (leaf->kind == ir::Shape::kInteger && leaf->type != 0) {
    return std::max(ir::as::NumberType(module.Def(leaf->type)).width(), 1U);
  }
  return leaf->kind == ir::Shape::kBool ? 1 : 8 * std::clamp<int64_t>(leaf->size, 1, 8);
}

Value Value::Part(uint64_t number) const {
  if (shape == nullptr || IsScalar(*shape) || number >= shape->parts()) return {};
  const ir::Shape& part = *shape->Part(number).shape;
  size_t first = shape->IsSequence() ? number * part.scalars : 0;
  for (size_t before = 0; !shape->IsSequence() && before < number; ++before) {
    first += shape->fields[before].shape->scalars;
  }
  if (first + part.scalars > size()) return {};
  return {scalars.subspan(first, part.scalars), &part, WidthOf(*module, part), module};
}

}  // namespace qptr::interpret
