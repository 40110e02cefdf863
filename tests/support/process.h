#ifndef QPTR_TESTS_SUPPORT_PROCESS_H_
#define QPTR_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace qptr::test {

// Starts the program `arguments[0]` with `stream` in place of its `redirected` descriptors.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments, int stream,
                            std::initializer_list<int> redirected);

// Waits for the process to end. Says how it did, unless it exited with 0.
absl::Status Wait(pid_t process);

// What `check` finds, which is nothing if all is well. It runs in a child process, so that a crash
// or a hang is one more finding.
std::string CheckInChild(const std::function<std::string()>& check, unsigned seconds);

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_PROCESS_H_
