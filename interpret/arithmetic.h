// The instructions that compute a result from their operands alone. Internal.
//
// Each function is false if the operation is not one of its own.

#ifndef QPTR_INTERPRET_ARITHMETIC_H_
#define QPTR_INTERPRET_ARITHMETIC_H_

#include <cstddef>
#include <cstdint>

#include "interpret/program.h"

namespace qptr::interpret {

// Constants, and what builds, takes apart, selects or reinterprets values.
bool MoveValues(const Operation& operation);

// Integers and booleans.
bool ComputeIntegers(const Operation& operation);

// Floats, their vectors and matrices, and conversions to and from them.
bool ComputeFloats(const Operation& operation);

// The function of GLSL.std.450 that has this number.
bool ComputeGlsl(const Operation& operation, uint32_t function);

// Conversions that saturate or have a rounding mode.
bool ComputeConversion(const Operation& operation);

// The functions of OpenCL.std that have this number and take no pointer.
bool ComputeOpenClIntegers(const Operation& operation, uint32_t function);
bool ComputeOpenClFloats(const Operation& operation, uint32_t function);

// A result of `width` bits for which OpenCL allows an error of `ulps`. How much of that it gets is
// undefined, and so differs from fill to fill. The fill 0 gives none.
uint64_t EncodeInexact(long double number, uint32_t width, int ulps, uint64_t undefined);

// Like EncodeFloat, with any rounding. A long double holds every 64-bit integer.
uint64_t EncodeRounded(long double number, uint32_t width, spv::FPRoundingMode mode);

inline double Round(double number, uint32_t width) {
  return DecodeFloat(EncodeFloat(number, width), width);
}

double Dot(const Value& a, const Value& b);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_ARITHMETIC_H_
