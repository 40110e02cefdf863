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

inline double Round(double number, uint32_t width) {
  return DecodeFloat(EncodeFloat(number, width), width);
}

double Dot(const Value& a, const Value& b);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_ARITHMETIC_H_
