#include "bench/suite.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::bench {
namespace {

double CpuSecondsOfEndedChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

}  // namespace

benchmark::Benchmark* Register(const std::string& name,
                               std::function<absl::Status(benchmark::State&)> body) {
  const auto run = [body = std::move(body)](benchmark::State& state) {
    const absl::Status status = body(state);
    if (!status.ok()) state.SkipWithError(std::string(status.message()));
  };
  return benchmark::RegisterBenchmark(name, run)->Unit(benchmark::kMillisecond);
}

absl::StatusOr<ProgramRun> RunProgram(const std::string& runfile,
                                      std::vector<std::string> arguments,
                                      const std::filesystem::path& scratch) {
  const absl::StatusOr<std::filesystem::path> program = test::Runfile(runfile);
  if (!program.ok()) return program.status();
  arguments.insert(arguments.begin(), program->string());
  return RunCommand(arguments, scratch);
}

absl::StatusOr<ProgramRun> RunCommand(const std::vector<std::string>& arguments,
                                      const std::filesystem::path& scratch) {
  const std::filesystem::path log = scratch / "printed.txt";
  const int stream = creat(log.c_str(), 0600);
  const double cpu_before = CpuSecondsOfEndedChildren();
  const auto start = std::chrono::steady_clock::now();
  const absl::StatusOr<pid_t> child =
      test::Spawn(arguments, {{stream, STDOUT_FILENO}, {stream, STDERR_FILENO}});
  const bool succeeded = child.ok() && test::Wait(*child).ok();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  close(stream);
  if (!child.ok()) return child.status();
  const absl::StatusOr<std::string> printed = test::ReadFile(log);
  if (!printed.ok()) return printed.status();
  if (succeeded)
    return ProgramRun{*printed, elapsed.count(), CpuSecondsOfEndedChildren() - cpu_before};
  return absl::UnknownError(absl::StrCat(arguments.front(), " failed: ", *printed));
}

std::string Section(const std::string& heading, const std::string& rows) {
  return rows.empty() ? "" : absl::StrCat("\n", heading, "\n", rows);
}

}  // namespace qptr::bench
