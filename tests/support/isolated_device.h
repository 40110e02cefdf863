#ifndef QPTR_TESTS_SUPPORT_ISOLATED_DEVICE_H_
#define QPTR_TESTS_SUPPORT_ISOLATED_DEVICE_H_

#include <sys/types.h>

#include <chrono>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tests/support/job.h"

namespace qptr::test {

// Runs compute shaders as Device does, but in a child process, because lavapipe can crash on valid
// code: it also loads through addresses on paths that are not taken. The child serves one job after
// another and is replaced when it dies. Not thread-safe.
class IsolatedDevice {
 public:
  explicit IsolatedDevice(std::chrono::milliseconds patience = std::chrono::seconds(30))
      : patience_(patience) {}
  IsolatedDevice(const IsolatedDevice&) = delete;
  IsolatedDevice& operator=(const IsolatedDevice&) = delete;
  ~IsolatedDevice();

  // A crash is an error for which IsDriverCrash holds. A hang is a DeadlineExceeded error.
  absl::StatusOr<Outcome> Run(Words spirv, Job job);

 private:
  absl::Status StartWorker();
  absl::Status StopWorker();

  std::chrono::milliseconds patience_;
  pid_t worker_ = 0;
  int socket_ = -1;
};

inline bool IsDriverCrash(const absl::Status& status) { return absl::IsAborted(status); }

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_ISOLATED_DEVICE_H_
