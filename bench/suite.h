// A suite is a group of benchmarks, and the ratios between them that are printed at the end.

#ifndef QPTR_BENCH_SUITE_H_
#define QPTR_BENCH_SUITE_H_

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/corpus.h"
#include "benchmark/benchmark.h"

namespace qptr::bench {

// The fastest repetition of a benchmark.
struct Measurement {
  double cpu_seconds = 0;  // Of one iteration.
  double own_seconds = 0;  // The same, if the benchmark takes its own time.
  benchmark::UserCounters counters;
};

// By name. Those that were filtered out or failed are missing.
using Measurements = std::map<std::string, Measurement>;

// Registers its benchmarks when it is made. They set themselves up only if they run.
class Suite {
 public:
  virtual ~Suite() = default;

  // Empty if there is nothing to compare.
  virtual std::string Summarize(const Measurements& measurements) const = 0;
};

// `scratch` is a folder for temporary files. The corpus must outlive the suite.
std::unique_ptr<Suite> MakeModulesSuite(const Corpus& corpus);
std::unique_ptr<Suite> MakeGrowthSuite(const Corpus& corpus);
std::unique_ptr<Suite> MakeBatchSuite(const Corpus& corpus, const std::filesystem::path& scratch);
// `translator` is the path of llvm-spirv, or empty.
std::unique_ptr<Suite> MakeConversionSuite(const Corpus& kernels, const std::string& translator,
                                           const std::filesystem::path& scratch);
std::unique_ptr<Suite> MakeScalingSuite(const std::filesystem::path& scratch);
std::unique_ptr<Suite> MakeKernelsSuite();

// Registers a benchmark, which fails if `body` returns an error.
benchmark::Benchmark* Register(const std::string& name,
                               std::function<absl::Status(benchmark::State&)> body);

struct ProgramRun {
  std::string printed;
  double seconds = 0;      // From the start of its process to the end.
  double cpu_seconds = 0;  // Its own and the system's.
};

// Runs the program `arguments[0]`. It is an error if it does not exit with 0.
absl::StatusOr<ProgramRun> RunCommand(const std::vector<std::string>& arguments,
                                      const std::filesystem::path& scratch);

// The same for a program that is a data dependency, such as "qptr/cli/qptr".
absl::StatusOr<ProgramRun> RunProgram(const std::string& runfile,
                                      std::vector<std::string> arguments,
                                      const std::filesystem::path& scratch);

// Puts a heading over `rows`, if there are any.
std::string Section(const std::string& heading, const std::string& rows);

}  // namespace qptr::bench

#endif  // QPTR_BENCH_SUITE_H_
