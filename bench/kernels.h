// Compute kernels that exist both as loose SPIR-V and as GLSL, in bench/kernels.

#ifndef QPTR_BENCH_KERNELS_H_
#define QPTR_BENCH_KERNELS_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "api/qptr.h"
#include "tests/support/job.h"

namespace qptr::bench {

// Reads buffer 0 and writes buffer 1. Each dispatch does the same work as the first.
struct Kernel {
  const char* name;
  test::Job (*make_job)(uint32_t groups);
  test::Words (*expect)(const test::Job& job);  // Buffer 1 after one dispatch, worked out in C++.

  absl::StatusOr<test::Words> Legalized(Checks checks = Checks::kNone) const;
  absl::StatusOr<test::Words> FromGlsl() const;
};

inline constexpr uint32_t kKernelResultBuffer = 1;

std::span<const Kernel> Kernels();

}  // namespace qptr::bench

#endif  // QPTR_BENCH_KERNELS_H_
