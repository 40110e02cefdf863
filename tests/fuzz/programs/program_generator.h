// Loose compute shaders and Kernels, with their inputs and options. Only those with the feature
// kStrays may do what is undefined.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_PROGRAM_GENERATOR_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_PROGRAM_GENERATOR_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/qptr.h"
#include "interpret/job.h"
#include "tests/fuzz/programs/features.h"

namespace qptr::fuzz {

struct Program {
  std::string assembly;  // With `; spec ID: VALUE` for each constant that is specialized.
  Options options;
  interpret::Job job;
};

// Any bytes give a program. Fewer and smaller ones give a simpler one.
Program GenerateProgram(std::span<const uint8_t> bytes, const Menu& menu = {});

// For a fuzzer, whose inputs of odd length are Kernels. The length chooses the model too, and
// one in five has strays.
Menu MenuOfInput(std::span<const uint8_t> bytes, Menu menu = {});

// Buffers whose names start so hold pointers, which differ between a Kernel and its shader.
inline constexpr std::string_view kHoldsPointers = "pointers ";

// The ids that start so are the pointers from which stray ones are derived.
inline constexpr std::string_view kAimed = "aimed";

// The bytes that stand for a seed.
std::vector<uint8_t> BytesOfSeed(uint32_t seed);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_PROGRAM_GENERATOR_H_
