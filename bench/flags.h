// The benchmark's command line. CLI11 is slow to compile, so only flags.cc includes it.

#ifndef QPTR_BENCH_FLAGS_H_
#define QPTR_BENCH_FLAGS_H_

#include <optional>
#include <string>

namespace qptr::bench {

struct Flags {
  std::string modules;       // A folder, or empty.
  std::string kernels;       // Likewise.
  std::string write_shapes;  // Likewise.
  std::string translator;    // A program, or empty.
};

// Takes the arguments that Google Benchmark leaves. Gives an exit code on bad usage.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

void PrintFlagsHelp();

}  // namespace qptr::bench

#endif  // QPTR_BENCH_FLAGS_H_
