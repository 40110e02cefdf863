#include "tests/support/isolated_device.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/channel.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::test {

IsolatedDevice::~IsolatedDevice() {
  if (worker_ != 0) StopWorker().IgnoreError();
}

absl::StatusOr<Outcome> IsolatedDevice::Run(Words spirv, Job job) {
  if (worker_ == 0) {
    if (absl::Status status = StartWorker(); !status.ok()) return status;
  }
  if (Channel(socket_, Channel::Direction::kSend).TransferRequest(spirv, job)) {
    pollfd answer = {.fd = socket_, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&answer, 1, static_cast<int>(patience_.count()))) == 0) {
      StopWorker().IgnoreError();
      return absl::DeadlineExceededError("the driver gave no answer");
    }
    absl::StatusOr<Outcome> reply;
    if (Channel(socket_, Channel::Direction::kReceive).TransferReply(reply)) return reply;
  }
  // Tests may excuse a crash, so a worker that merely failed to start must not pass for one.
  const absl::Status end = StopWorker();
  if (!absl::IsAborted(end)) {
    return absl::InternalError(absl::StrCat("the driver's process gave up: ", end.message()));
  }
  return absl::AbortedError(absl::StrCat("the driver crashed: ", end.message()));
}

absl::Status IsolatedDevice::StartWorker() {
  const absl::StatusOr<std::filesystem::path> program = Runfile(QPTR_DEVICE_WORKER);
  if (!program.ok()) return program.status();
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return absl::ErrnoToStatus(errno, "socketpair");
  }
  const absl::StatusOr<pid_t> worker = Spawn({program->string()}, {{ends[1], STDIN_FILENO}});
  close(ends[1]);
  if (!worker.ok()) {
    close(ends[0]);
    return worker.status();
  }
  worker_ = *worker;
  socket_ = ends[0];
  return absl::OkStatus();
}

absl::Status IsolatedDevice::StopWorker() {
  kill(worker_, SIGKILL);
  close(std::exchange(socket_, -1));
  return Wait(std::exchange(worker_, 0));
}

}  // namespace qptr::test
