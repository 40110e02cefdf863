#include "bench/suite.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"

namespace qptr::bench {

benchmark::Benchmark* Register(const std::string& name,
                               std::function<absl::Status(benchmark::State&)> body) {
  const auto run = [body = std::move(body)](benchmark::State& state) {
    const absl::Status status = body(state);
    if (!status.ok()) state.SkipWithError(std::string(status.message()));
  };
  return benchmark::RegisterBenchmark(name, run)->Unit(benchmark::kMillisecond);
}

absl::StatusOr<std::string> RunProgram(const std::string& runfile,
                                       std::vector<std::string> arguments,
                                       const std::filesystem::path& scratch) {
  const absl::StatusOr<std::filesystem::path> program = test::Runfile(runfile);
  if (!program.ok()) return program.status();
  arguments.insert(arguments.begin(), program->string());
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const std::filesystem::path log = scratch / "printed.txt";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + runfile);

  int status = 0;
  const bool succeeded = waitpid(child, &status, 0) == child && status == 0;
  absl::StatusOr<std::string> printed = test::ReadFile(log);
  if (succeeded) return printed;
  return absl::UnknownError(absl::StrCat(runfile, " failed: ", printed.value_or("")));
}

std::string Section(const std::string& heading, const std::string& rows) {
  return rows.empty() ? "" : absl::StrCat("\n", heading, "\n", rows);
}

}  // namespace qptr::bench
