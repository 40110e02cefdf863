// run_seeds FOLDER FIRST LAST    checks the programs of the seeds from FIRST to LAST
// run_seeds FOLDER FILE          checks the program of an input that libFuzzer saved
//
// Reduces the first program that fails in each way, and saves it in FOLDER with its job.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "interpret/job_json.h"
#include "tests/fuzz/programs/check.h"
#include "tests/fuzz/programs/program_generator.h"
#include "tests/fuzz/programs/reduce.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::fuzz {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr unsigned kSecondsToHang = 60;

std::string CheckApart(const Program& program) {
  return test::CheckInChild([&] { return Check(program); }, kSecondsToHang);
}

// The first line of a failure, without the words that name one program's ids and numbers.
std::string KindOf(const std::string& failure) {
  std::string kind;
  for (const std::string_view word : absl::StrSplit(failure.substr(0, failure.find('\n')), ' ')) {
    if (std::ranges::none_of(
            word, [](char c) { return c == '%' || c == '(' || absl::ascii_isdigit(c); })) {
      absl::StrAppend(&kind, word, " ");
    }
  }
  return kind;
}

class Runner {
 public:
  explicit Runner(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::error_code ignored;  // Saving will report it.
    std::filesystem::create_directories(folder_, ignored);
  }

  void Run(const Bytes& bytes, const std::string& name) {
    ++runs_;
    const std::string failure = CheckApart(GenerateProgram(bytes));
    const std::string kind = KindOf(failure);
    if (failure.empty() || kinds_[kind]++ != 0) return;
    const Program program =
        Reduce(bytes, [&](const Program& smaller) { return KindOf(CheckApart(smaller)) == kind; });
    Save(name + ".spvasm", Describe(program, CheckApart(program), name));
    Save(name + ".json", interpret::PrintJob(program.job));
    std::printf("%s: %s\n", name.c_str(), kind.c_str());
    std::fflush(stdout);
  }

  int Finish() const {
    int failures = 0;
    for (const auto& [kind, count] : kinds_) {
      std::printf("%6d %s\n", count, kind.c_str());
      failures += count;
    }
    std::printf("%d of %d programs failed\n", failures, runs_);
    return failures == 0 ? 0 : 1;
  }

 private:
  void Save(const std::string& name, const std::string& contents) const {
    const absl::Status status = test::WriteFile(folder_ / name, contents);
    if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  }

  std::filesystem::path folder_;
  std::map<std::string, int> kinds_;
  int runs_ = 0;
};

int Main(const std::vector<std::string>& arguments) {
  test::EnterUsersFolder();
  uint32_t first = 0, last = 0;
  if (arguments.size() == 3 && absl::SimpleAtoi(arguments[1], &first) &&
      absl::SimpleAtoi(arguments[2], &last)) {
    Runner runner(arguments[0]);
    for (uint64_t seed = first; seed <= last; ++seed) {
      runner.Run(BytesOfSeed(seed), absl::StrCat("seed-", seed));
    }
    return runner.Finish();
  }
  if (arguments.size() != 2) {
    std::fprintf(stderr, "usage: run_seeds FOLDER FIRST LAST, or run_seeds FOLDER FILE\n");
    return 2;
  }
  const absl::StatusOr<std::string> input = test::ReadFile(arguments[1]);
  if (!input.ok()) {
    std::fprintf(stderr, "%s\n", input.status().ToString().c_str());
    return 1;
  }
  Runner runner(arguments[0]);
  runner.Run(Bytes(input->begin(), input->end()), std::filesystem::path(arguments[1]).stem());
  return runner.Finish();
}

}  // namespace
}  // namespace qptr::fuzz

int main(int argc, char** argv) { return qptr::fuzz::Main({argv + 1, argv + argc}); }
