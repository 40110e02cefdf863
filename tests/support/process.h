#ifndef QPTR_TESTS_SUPPORT_PROCESS_H_
#define QPTR_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace qptr::test {

// A file in memory, which child processes inherit under the same path.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  int descriptor() const { return descriptor_; }
  std::string path() const { return "/dev/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

struct Redirection {
  int stream;    // Of this process,
  int replaced;  // in place of this descriptor of the child.
};

// Starts the program `arguments[0]`.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments,
                            std::initializer_list<Redirection> redirections);

// Waits for the process to end. Says how it did, unless it exited with 0.
absl::Status Wait(pid_t process);

// What `check` finds, which is nothing if all is well. It runs in a child process, so that a crash
// or a hang is one more finding.
std::string CheckInChild(const std::function<std::string()>& check, unsigned seconds);

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_PROCESS_H_
