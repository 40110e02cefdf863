// Runs many scalar operations of a Kernel on lavapipe, in one module, each on its own inputs.

#ifndef QPTR_TESTS_LIBRARY_SWEEP_H_
#define QPTR_TESTS_LIBRARY_SWEEP_H_

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace qptr::test {

// In assembly it is `%fWIDTH` or `%iWIDTH`, and a vector of four floats is `%vWIDTH`.
struct Scalar {
  bool is_float;
  int width;

  std::string Name() const;
  // The rest are for floats.
  int digits() const { return width == 16 ? 11 : width == 32 ? 24 : 53; }
  int bias() const { return (1 << (width - digits() - 1)) - 1; }
  long double Decode(uint64_t bits) const;
  uint64_t Encode(long double value) const;  // To the nearest.
  // The last place of a float of this magnitude.
  long double Ulp(long double value) const;
  bool IsDenormal(long double value) const;
};

using Random = std::mt19937_64;
using Inputs = std::array<uint64_t, 4>;

struct Operation {
  std::vector<Scalar> takes;
  Scalar gives;
  // Defines `$r` from `$0`, `$1` and so on. Any other name with a `$` is its own too. `%cl` is
  // OpenCL.std, and `%second` points to eight bytes of its own.
  std::string code;
  // Is given each set of inputs, with the result.
  std::function<void(const Inputs&, uint64_t)> judge;
  std::vector<std::string> decorations = {};            // Of `$r`.
  std::function<void(Inputs&, Random&)> redirect = {};  // May change random inputs.
};

// Gives each operation all mixes of special values, and then seeded random ones. There are 4096 in
// all, or as many as the environment's QPTR_LIBRARY_SAMPLES says. Fails if the shader declares a
// width that no operation has.
absl::Status Sweep(const std::vector<Operation>& operations);

}  // namespace qptr::test

#endif  // QPTR_TESTS_LIBRARY_SWEEP_H_
