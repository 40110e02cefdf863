// Runs the launches of a test file on lavapipe, and checks what they leave.

#ifndef QPTR_TESTS_KERNELS_LAUNCHES_H_
#define QPTR_TESTS_KERNELS_LAUNCHES_H_

#include <string>

#include "api/qptr.h"
#include "tests/kernels/kernel_file.h"

namespace qptr::test {

// What is wrong, or nothing. The driver runs in a child process, so it may crash or hang.
std::string CheckLaunches(const KernelFile& file, const Result& converted);

}  // namespace qptr::test

#endif  // QPTR_TESTS_KERNELS_LAUNCHES_H_
