#include "tests/support/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"

namespace qptr::test {

ScratchFile::ScratchFile() : descriptor_(memfd_create("scratch", 0)) {}

ScratchFile::~ScratchFile() { close(descriptor_); }

absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments,
                            std::initializer_list<Redirection> redirections) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [stream, replaced] : redirections) {
    posix_spawn_file_actions_adddup2(&actions, stream, replaced);
  }
  pid_t process = 0;
  const int error = posix_spawn(&process, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + arguments[0]);
  return process;
}

absl::Status Wait(pid_t process) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) < 0) {
    return absl::ErrnoToStatus(errno, "waitpid");
  }
  if (WIFSIGNALED(status)) return absl::AbortedError(absl::StrCat("signal ", WTERMSIG(status)));
  if (status != 0) return absl::UnknownError(absl::StrCat("exit code ", WEXITSTATUS(status)));
  return absl::OkStatus();
}

std::string CheckInChild(const std::function<std::string()>& check, unsigned seconds) {
  int ends[2];
  if (pipe(ends) != 0) return "cannot make a pipe";
  const pid_t child = fork();
  if (child == 0) {
    alarm(seconds);
    const std::string finding = check();
    _exit(write(ends[1], finding.data(), finding.size()) < 0);
  }
  close(ends[1]);
  std::string finding;
  char chunk[4096];
  for (ssize_t size; (size = read(ends[0], chunk, sizeof chunk)) > 0;) finding.append(chunk, size);
  close(ends[0]);
  if (child < 0) return "cannot start a child process";
  const absl::Status end = Wait(child);
  return end.ok() ? finding : absl::StrCat("crash or hang: ", end.message());
}

}  // namespace qptr::test
