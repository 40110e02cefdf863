// run_seeds FOLDER FIRST LAST    checks the programs of the seeds from FIRST to LAST
// run_seeds FOLDER FILE          checks the program of an input that libFuzzer saved
//
// Reduces the first program that fails in each way, and saves it in FOLDER with its job.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <string>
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

namespace qptr::fuzz {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr unsigned kSecondsToHang = 60;

// In a child process, so that a crash or a hang is one more failure.
std::string CheckApart(const Program& program) {
  int ends[2];
  if (pipe(ends) != 0) return "cannot make a pipe";
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsToHang);
    const std::string failure = Check(program);
    _exit(write(ends[1], failure.data(), failure.size()) < 0);
  }
  close(ends[1]);
  std::string failure;
  char chunk[4096];
  for (ssize_t size; (size = read(ends[0], chunk, sizeof chunk)) > 0;) failure.append(chunk, size);
  close(ends[0]);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return "cannot run a child process";
  return status == 0 ? failure : absl::StrCat("crash or hang: wait status ", status);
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
  explicit Runner(std::filesystem::path folder) : folder_(std::move(folder)) {}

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
