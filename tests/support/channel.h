#ifndef QPTR_TESTS_SUPPORT_CHANNEL_H_
#define QPTR_TESTS_SUPPORT_CHANNEL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/support/job.h"

// Internal to tests/support.
namespace qptr::test {

// One end of the socket between an IsolatedDevice and its worker. Both are from the same build, so
// values travel as their bytes. After the first failure nothing more is transferred.
class Channel {
 public:
  enum class Direction { kSend, kReceive };

  Channel(int socket, Direction direction) : socket_(socket), direction_(direction) {}

  // Each sends its arguments or overwrites them, and returns false if the other end is gone.
  bool TransferRequest(Words& spirv, Job& job);
  bool TransferReply(absl::StatusOr<Outcome>& reply);

 private:
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void Transfer(T& value) {
    TransferBytes(&value, sizeof value);
  }

  template <typename Sequence>
  void TransferSequence(Sequence& items);

  void Transfer(Words& words);
  void Transfer(Contents& contents);
  void Transfer(Buffer& buffer);
  void TransferBytes(void* data, size_t size);

  int socket_;
  Direction direction_;
  bool ok_ = true;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_CHANNEL_H_
