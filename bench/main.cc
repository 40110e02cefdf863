// Runs the suites, and prints their ratios. See docs/benchmarks.md.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "bench/flags.h"
#include "bench/shapes.h"
#include "bench/suite.h"
#include "bench/workloads.h"
#include "tests/support/files.h"
#include "tests/support/shader.h"

namespace qptr::bench {
namespace {

namespace fs = std::filesystem;

// Prints as usual, and keeps each benchmark's fastest repetition, which other load disturbed least.
class Recorder : public benchmark::ConsoleReporter {
 public:
  Recorder() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    ConsoleReporter::ReportRuns(runs);
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      if (run.skipped != benchmark::internal::NotSkipped) {
        failures_ += absl::StrCat("  ", run.run_name.function_name, ": ", run.skip_message, "\n");
        continue;
      }
      const Measurement measured{run.cpu_accumulated_time / run.iterations,
                                 run.real_accumulated_time / run.iterations, run.counters};
      Measurement& best =
          measurements_.try_emplace(run.run_name.function_name, measured).first->second;
      best.cpu_seconds = std::min(best.cpu_seconds, measured.cpu_seconds);
      best.own_seconds = std::min(best.own_seconds, measured.own_seconds);
    }
  }

  const Measurements& measurements() const { return measurements_; }
  const std::string& failures() const { return failures_; }

 private:
  Measurements measurements_;
  std::string failures_;
};

absl::Status WriteShapes(const fs::path& folder) {
  std::error_code code;
  fs::create_directories(folder, code);
  absl::Status status;
  const auto write = [&](const std::string& name, const std::string& assembly) {
    const absl::StatusOr<test::Words> words = test::Assemble(assembly);
    status.Update(words.ok() ? WriteModule(folder / (name + ".spv"), *words) : words.status());
  };
  write("large", SmallFunctions(kLargeModuleFunctions));
  for (const Shape& shape : Shapes()) {
    for (const uint32_t size : shape.Sizes()) {
      write(absl::StrCat(shape.name, "_", size), shape.generate(size));
    }
  }
  return status;
}

absl::StatusOr<Corpus> LoadIfNamed(const std::string& folder) {
  absl::StatusOr<Corpus> corpus = folder.empty() ? Corpus() : LoadCorpus(folder);
  if (!corpus.ok()) return corpus;
  for (const std::string& name : corpus->unread) std::cerr << "cannot read " << name << '\n';
  return corpus;
}

absl::Status RunSuites(const Flags& flags) {
  const absl::StatusOr<Corpus> corpus = LoadIfNamed(flags.modules);
  if (!corpus.ok()) return corpus.status();
  const absl::StatusOr<Corpus> kernels = LoadIfNamed(flags.kernels);
  if (!kernels.ok()) return kernels.status();

  std::error_code code;
  std::string scratch = fs::temp_directory_path(code) / "qptr-bench-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return absl::UnavailableError("cannot make " + scratch);

  std::vector<std::unique_ptr<Suite>> suites;
  if (!flags.modules.empty()) {
    suites.push_back(MakeModulesSuite(*corpus));
    suites.push_back(MakeGrowthSuite(*corpus));
    suites.push_back(MakeBatchSuite(*corpus, scratch));
  }
  if (!flags.kernels.empty())
    suites.push_back(MakeConversionSuite(*kernels, flags.translator, scratch));
  suites.push_back(MakeScalingSuite(scratch));
  suites.push_back(MakeKernelsSuite());

  Recorder recorder;
  const size_t matched = benchmark::RunSpecifiedBenchmarks(&recorder);
  fs::remove_all(scratch, code);
  for (const auto& suite : suites) std::cout << suite->Summarize(recorder.measurements());
  if (matched == 0) return absl::NotFoundError("no benchmark matches; some need a folder");
  if (recorder.failures().empty()) return absl::OkStatus();
  return absl::UnknownError("these failed:\n" + recorder.failures());
}

void PrintHelp() {
  PrintFlagsHelp();
  benchmark::PrintDefaultHelp();
}

int Main(int argc, char** argv) {
  test::EnterUsersFolder();
  benchmark::Initialize(&argc, argv, PrintHelp);
  Flags flags;
  if (const std::optional<int> exit_code = ParseFlags(argc, argv, flags)) return *exit_code;
  const absl::Status status =
      flags.write_shapes.empty() ? RunSuites(flags) : WriteShapes(flags.write_shapes);
  benchmark::Shutdown();
  if (!status.ok()) std::cerr << "bench: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace qptr::bench

int main(int argc, char** argv) { return qptr::bench::Main(argc, argv); }
