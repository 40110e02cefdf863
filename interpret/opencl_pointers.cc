#include "interpret/opencl_pointers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "interpret/arithmetic.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::interpret {
namespace {

constexpr size_t kMostComponents = 16;

// A form of vload or vstore.
struct Transfer {
  uint32_t function;
  bool stores = false;
  bool is_half = true;
  bool is_aligned = false;  // Three components take the room of four.
  bool has_mode = false;
};

constexpr Transfer kTransfers[] = {
    {.function = OpenCLLIB::Vloadn, .is_half = false},
    {.function = OpenCLLIB::Vload_half},
    {.function = OpenCLLIB::Vload_halfn},
    {.function = OpenCLLIB::Vloada_halfn, .is_aligned = true},
    {.function = OpenCLLIB::Vstoren, .stores = true, .is_half = false},
    {.function = OpenCLLIB::Vstore_half, .stores = true},
    {.function = OpenCLLIB::Vstore_halfn, .stores = true},
    {.function = OpenCLLIB::Vstore_half_r, .stores = true, .has_mode = true},
    {.function = OpenCLLIB::Vstore_halfn_r, .stores = true, .has_mode = true},
    {.function = OpenCLLIB::Vstorea_halfn, .stores = true, .is_aligned = true},
    {.function = OpenCLLIB::Vstorea_halfn_r, .stores = true, .is_aligned = true, .has_mode = true},
};

// Reaches the elements of an array of numbers.
struct Elements {
  Scalar At(uint64_t index) const {
    return {Truncate(pointer[0].bits + index * shape.size, pointer.width), pointer[0].provenance};
  }
  uint64_t Load(uint64_t index) const {
    Scalar element;
    accesses.Load(At(index), shape, 0, {.scalars = {&element, 1}});
    return element.bits;
  }
  void Store(uint64_t index, uint64_t bits) const {
    Scalar element = {bits};
    accesses.Store(At(index), shape, 0, {.scalars = {&element, 1}});
  }

  Accesses& accesses;
  Value pointer;
  const ir::Shape& shape;
};

const ir::Shape& ShapeOfWidth(ir::Shapes& shapes, uint32_t width) {
  return shapes.Unsigned(std::bit_ceil((width + 7) / 8));
}

void RunTransfer(const Operation& operation, const Transfer& form, ir::Shapes& shapes,
                 Accesses& accesses) {
  // A store has its data before the offset and the pointer, and any rounding mode after them.
  const Value data = form.stores ? operation[0] : operation.result;
  const size_t offset = form.stores ? 1 : 0;
  const Elements elements{accesses, operation[offset + 1],
                          ShapeOfWidth(shapes, form.is_half ? 16 : data.width)};
  const auto mode =
      form.has_mode
          ? static_cast<spv::FPRoundingMode>(operation.instruction[operation.first + offset + 2])
          : spv::FPRoundingMode::RTE;
  const uint64_t first =
      operation[offset].Unsigned() * (form.is_aligned && data.size() == 3 ? 4 : data.size());
  for (size_t i = 0; i < std::min(data.size(), kMostComponents); ++i) {
    if (form.stores) {
      elements.Store(first + i,
                     form.is_half ? EncodeRounded(data.Float(i), 16, mode) : data.Unsigned(i));
    } else if (form.is_half) {
      data.SetFloat(i, DecodeFloat(elements.Load(first + i), 16));
    } else {
      data.Set(i, elements.Load(first + i));
    }
  }
}

// The low seven bits of the quotient, with its sign.
int64_t Quotient(long double x, long double y) {
  const long double reduced = std::fmod(std::abs(x), 128 * std::abs(y));
  const long double quotient = (reduced - std::remainder(reduced, y)) / std::abs(y);
  if (!std::isfinite(quotient)) return 0;
  return std::lround(quotient) % 128 * (std::signbit(x) == std::signbit(y) ? 1 : -1);
}

// The bits that a function returns, and those that it stores.
std::pair<uint64_t, uint64_t> TwoResults(const Operation& operation, uint32_t function, size_t i) {
  constexpr int kUlps = 16;
  const uint32_t width = operation.result.width;
  const double x = operation[0].Float(i), y = operation[1].Float(i);
  const auto exact = [&](double number) { return EncodeFloat(number, width); };
  const auto inexact = [&](long double number) {
    return EncodeInexact(number, width, kUlps, operation.undefined);
  };
  switch (function) {
    case OpenCLLIB::Fract:
      if (!std::isfinite(x) || x == 0)
        return {exact(std::isinf(x) ? std::copysign(0.0, x) : x), exact(x)};
      return {std::min(exact(x - std::floor(x)), exact(1) - 1), exact(std::floor(x))};
    case OpenCLLIB::Modf:
      return {exact(std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x)), exact(std::trunc(x))};
    case OpenCLLIB::Frexp: {
      int exponent = 0;
      const double fraction = std::frexp(x, &exponent);
      return {exact(fraction), std::isfinite(x) ? exponent : 0};
    }
    case OpenCLLIB::Remquo:
      return {exact(std::remainder(x, y)), Quotient(x, y)};
    case OpenCLLIB::Sincos:
      return {inexact(std::sin(static_cast<long double>(x))),
              inexact(std::cos(static_cast<long double>(x)))};
    default: {
      const bool is_pole = x <= 0 && x == std::floor(x);
      const bool is_negative = x < 0 && std::fmod(std::floor(x), 2) != 0;
      return {inexact(std::lgamma(static_cast<long double>(x))), is_pole       ? 0
                                                                 : is_negative ? -1
                                                                               : 1};
    }
  }
}

}  // namespace

bool RunOpenClAccess(const Operation& operation, uint32_t function, ir::Shapes& shapes,
                     Accesses& accesses) {
  const Value& result = operation.result;
  uint32_t stored_width = 32;
  switch (function) {
    case OpenCLLIB::Printf:  // Its text goes nowhere.
    case OpenCLLIB::Prefetch:
      result.Set(0, 0);
      return true;
    case OpenCLLIB::Fract:
    case OpenCLLIB::Modf:
    case OpenCLLIB::Sincos:
      stored_width = result.width;
      [[fallthrough]];
    case OpenCLLIB::Frexp:
    case OpenCLLIB::Remquo:
    case OpenCLLIB::Lgamma_r: {
      const Elements second{accesses, operation[function == OpenCLLIB::Remquo ? 2 : 1],
                            ShapeOfWidth(shapes, stored_width)};
      for (size_t i = 0; i < std::min(result.size(), kMostComponents); ++i) {
        const auto [returned, stored] = TwoResults(operation, function, i);
        result.Set(i, returned);
        second.Store(i, stored);
      }
      return true;
    }
    default:
      const Transfer* form = std::ranges::find(kTransfers, function, &Transfer::function);
      if (form != std::end(kTransfers)) RunTransfer(operation, *form, shapes, accesses);
      return form != std::end(kTransfers);
  }
}

}  // namespace qptr::interpret
