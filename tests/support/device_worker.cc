// The child process of an IsolatedDevice. Serves jobs on the socket that is its standard input.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/channel.h"
#include "tests/support/device.h"

int main() {
  using qptr::test::Channel;

  // A crash should end this process by its signal, with no sanitizer report and no core dump.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE}) std::signal(fault, SIG_DFL);
  const rlimit no_core_dumps = {};
  setrlimit(RLIMIT_CORE, &no_core_dumps);

  const absl::StatusOr<qptr::test::Device> device = qptr::test::Device::Open();
  Channel requests(STDIN_FILENO, Channel::Direction::kReceive);
  Channel replies(STDIN_FILENO, Channel::Direction::kSend);
  qptr::test::Words spirv;
  qptr::test::Job job;
  while (requests.TransferRequest(spirv, job)) {
    absl::StatusOr<qptr::test::Outcome> reply =
        device.ok() ? device->Run(spirv, job) : device.status();
    replies.TransferReply(reply);
  }
}
