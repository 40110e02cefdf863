// What a program may have besides the pointers, memory and control flow that all have.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_FEATURES_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_FEATURES_H_

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

#include "api/qptr.h"

namespace qptr::fuzz {

enum Feature : uint8_t {
  kIntegers,        // Any arithmetic on the integers of pointers.
  kHalfWritten,     // Values with bits that were never set.
  kCrowds,          // A pointer with more than 16 targets.
  kWideValues,      // Values of more than 64 parts, and tables of more than 4,096 pointers.
  kSharedPointers,  // Logical pointers in Workgroup memory.
  kMatrixPointers,  // Pointers into matrices of different layouts, which flow and meet.
  kSpecialization,  // Arrays whose length is not the default.
  kEntryPoints,
  kCopiedBools,
  kStorageOnly,  // 16-bit values without Int16.
  // Only a Kernel draws these. A shader has the first two if it is told to.
  kRecursion,  // And arrays of run-time length.
  kIndirectCalls,
  kTraps,
  // These are never drawn.
  kKernel,
  kStrays,  // Accesses that may be undefined, and checks.
};

inline constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"integers", "half-written", "crowds", "wide-values", "shared-pointers", "matrix-pointers",
     "specialization", "entry-points", "copied-bools", "storage-only", "recursion",
     "indirect-calls", "traps", "kernel", "strays"});

using Features = std::bitset<kFeatureNames.size()>;

struct Menu {
  Features some = UINT64_MAX;  // A program draws from these,
  Features all = 0;            // and has these in any case.
  ProvenanceModel provenance = {};
};

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_FEATURES_H_
