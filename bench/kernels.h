// The kernels of bench/kernels. Each exists as GLSL, and with pointers as OpenCL C or loose SPIR-V.

#ifndef QPTR_BENCH_KERNELS_H_
#define QPTR_BENCH_KERNELS_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "api/qptr.h"
#include "tests/support/job.h"

namespace qptr::bench {

// What a shader is made from. All but GLSL go through qptr.
enum class Form : uint8_t { kGlsl, kLoose, kO0, kO2 };
const char* FormName(Form form);

// Writes buffer 1, and reads the others. Each dispatch does the same work as the first.
struct Kernel {
  const char* name;
  test::Job (*make_job)(uint32_t groups);
  test::Words (*expect)(const test::Job& job);  // Buffer 1 after one dispatch, worked out in C++.
  bool is_opencl = false;

  // GLSL comes first.
  std::span<const Form> forms() const;
  absl::StatusOr<test::Words> Build(Form form, Checks checks = Checks::kNone) const;
};

inline constexpr uint32_t kKernelResultBuffer = 1;

std::span<const Kernel> Kernels();

}  // namespace qptr::bench

#endif  // QPTR_BENCH_KERNELS_H_
