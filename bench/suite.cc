#include "bench/suite.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::bench {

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
  const std::filesystem::path log = scratch / "printed.txt";
  const int stream = creat(log.c_str(), 0600);
  const auto start = std::chrono::steady_clock::now();
  const absl::StatusOr<pid_t> child =
      test::Spawn(std::move(arguments), {{stream, STDOUT_FILENO}, {stream, STDERR_FILENO}});
  const bool succeeded = child.ok() && test::Wait(*child).ok();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  close(stream);
  if (!child.ok()) return child.status();
  const absl::StatusOr<std::string> printed = test::ReadFile(log);
  if (!printed.ok()) return printed.status();
  if (succeeded) return ProgramRun{*printed, elapsed.count()};
  return absl::UnknownError(absl::StrCat(runfile, " failed: ", *printed));
}

std::string Section(const std::string& heading, const std::string& rows) {
  return rows.empty() ? "" : absl::StrCat("\n", heading, "\n", rows);
}

}  // namespace qptr::bench
