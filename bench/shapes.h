// Generated modules that grow in one direction each, to show how qptr's cost scales.

#ifndef QPTR_BENCH_SHAPES_H_
#define QPTR_BENCH_SHAPES_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace qptr::bench {

inline constexpr char kShapeEnvironment[] = "vulkan1.2";

// The size of the module of small functions that is measured beside the optimizer.
inline constexpr uint32_t kLargeModuleFunctions = 20'000;

struct Shape {
  const char* name;
  std::string (*generate)(uint32_t size);  // Gives assembly.
  uint32_t max_size = UINT32_MAX;          // What SPIR-V's universal limits allow.

  // The sizes to measure, each ten times the last.
  std::vector<uint32_t> Sizes() const;
};

std::span<const Shape> Shapes();

// The one shape that is valid as it is. The others are loose, or a Kernel.
std::string SmallFunctions(uint32_t size);

}  // namespace qptr::bench

#endif  // QPTR_BENCH_SHAPES_H_
