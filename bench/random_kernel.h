// A Kernel like those that clang makes of Csmith's programs at -O0.

#ifndef QPTR_BENCH_RANDOM_KERNEL_H_
#define QPTR_BENCH_RANDOM_KERNEL_H_

#include <cstdint>
#include <string>

namespace qptr::bench {

// The assembly of so many random statements. Its functions and its globals grow in number with
// them, and any statement may name any global. A size always gives the same text.
std::string RandomKernel(uint32_t statements);

}  // namespace qptr::bench

#endif  // QPTR_BENCH_RANDOM_KERNEL_H_
