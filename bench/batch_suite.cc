// Times the command on a folder with -j 1 and with -j 2.

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/suite.h"
#include "bench/workloads.h"

namespace qptr::bench {
namespace {

namespace fs = std::filesystem;

// The seconds of two runs, one right after the other. A shared machine's cores change speed, and
// the fastest of many runs would favour the one that needs only one core to be fast.
struct Pair {
  double Speedup() const { return one_thread / two_threads; }

  double one_thread = 0;
  double two_threads = 0;
};

class BatchSuite : public Suite {
 public:
  BatchSuite(const Corpus& corpus, fs::path scratch)
      : corpus_(corpus), scratch_(std::move(scratch)) {
    for (const bool validate : {false, true}) {
      Register(absl::StrCat("batch/", Mode(validate)),
               [this, validate](benchmark::State& state) { return Time(validate, state); })
          ->UseRealTime()
          ->Iterations(kPairsPerRepetition);
    }
  }

  std::string Summarize(const Measurements& /*measurements*/) const override {
    std::string rows;
    for (const auto& [validate, unsorted] : pairs_) {
      std::vector<Pair> pairs = unsorted;
      std::ranges::sort(pairs, {}, &Pair::Speedup);
      const auto quartile = [&](size_t number) { return pairs[pairs.size() * number / 4]; };
      const double fastest = std::ranges::min(pairs, {}, &Pair::one_thread).one_thread /
                             std::ranges::min(pairs, {}, &Pair::two_threads).two_threads;
      absl::StrAppendFormat(
          &rows,
          "  %-12s %5.2fx as fast (%.0f ms -> %.0f ms), quartiles %.2fx and %.2fx of %d pairs; "
          "fastest runs %.2fx\n",
          Mode(validate), quartile(2).Speedup(), quartile(2).one_thread * 1e3,
          quartile(2).two_threads * 1e3, quartile(1).Speedup(), quartile(3).Speedup(), pairs.size(),
          fastest);
    }
    return Section(
        absl::StrFormat(
            "A batch of %d files with -j 2, beside -j 1: the median pair, in elapsed time", files_),
        rows);
  }

 private:
  static constexpr int kPairsPerRepetition = 5;

  static const char* Mode(bool validate) { return validate ? "validated" : "unvalidated"; }
  fs::path inputs() const { return scratch_ / "batch_in"; }

  // A batch has one set of flags, so this takes the modules that need none.
  absl::Status WriteInputs() {
    std::error_code code;
    fs::create_directory(inputs(), code);
    absl::Status status;
    for (const Sample& sample : corpus_.samples) {
      if (!Legalize(sample.words).ok()) continue;
      status.Update(WriteModule(inputs() / absl::StrCat(files_++, ".spv"), sample.words));
    }
    return status;
  }

  absl::Status Run(bool validate, int threads, double& seconds) const {
    const fs::path outputs = scratch_ / "batch_out";
    std::error_code code;
    fs::remove_all(outputs, code);
    std::vector<std::string> arguments = {"legalize", inputs(), "--out-dir",
                                          outputs,    "-j",     absl::StrCat(threads)};
    if (!validate) arguments.emplace_back("--skip-validation");
    const absl::StatusOr<ProgramRun> run = RunProgram("qptr/cli/qptr", arguments, scratch_);
    if (run.ok()) seconds = run->seconds;
    return run.status();
  }

  absl::Status Time(bool validate, benchmark::State& state) {
    absl::Status status = files_ == 0 ? WriteInputs() : absl::OkStatus();
    if (!status.ok()) return status;
    for ([[maybe_unused]] auto iteration : state) {
      Pair pair;
      status.Update(Run(validate, 1, pair.one_thread));
      status.Update(Run(validate, 2, pair.two_threads));
      if (status.ok()) pairs_[validate].push_back(pair);
    }
    return status;
  }

  const Corpus& corpus_;
  fs::path scratch_;
  size_t files_ = 0;
  std::map<bool, std::vector<Pair>> pairs_;  // By whether they validate.
};

}  // namespace

std::unique_ptr<Suite> MakeBatchSuite(const Corpus& corpus, const fs::path& scratch) {
  return std::make_unique<BatchSuite>(corpus, scratch);
}

}  // namespace qptr::bench
