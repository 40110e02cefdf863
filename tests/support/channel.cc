#include "tests/support/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace qptr::test {

template <typename Sequence>
void Channel::TransferSequence(Sequence& items) {
  // A stray store of a shader can corrupt the worker, so its sizes are not taken on trust.
  constexpr size_t kMaxItems = size_t{1} << 26;
  size_t count = items.size();
  Transfer(count);
  ok_ = ok_ && count <= kMaxItems;
  if (!ok_) return;
  items.resize(count);
  using Item = Sequence::value_type;
  if constexpr (std::is_trivially_copyable_v<Item>) {
    TransferBytes(items.data(), count * sizeof(Item));
  } else {
    for (Item& item : items) Transfer(item);
  }
}

bool Channel::TransferRequest(Words& spirv, Job& job) {
  Transfer(spirv);
  TransferSequence(job.buffers);
  Transfer(job.push_constants);
  Transfer(job.groups);
  return ok_;
}

bool Channel::TransferReply(absl::StatusOr<Outcome>& reply) {
  absl::StatusCode code = reply.status().code();
  std::string message(reply.status().message());
  Outcome outcome = reply.value_or(Outcome());
  Transfer(code);
  TransferSequence(message);
  TransferSequence(outcome.addresses);
  TransferSequence(outcome.buffers);
  if (code == absl::StatusCode::kOk) {
    reply = std::move(outcome);
  } else {
    reply = absl::Status(code, message);
  }
  return ok_;
}

void Channel::Transfer(Words& words) { TransferSequence(words); }

void Channel::Transfer(Contents& contents) {
  Transfer(contents.words);
  TransferSequence(contents.relocations);
}

void Channel::Transfer(Buffer& buffer) {
  Transfer(buffer.kind);
  Transfer(buffer.contents);
}

void Channel::TransferBytes(void* data, size_t size) {
  for (size_t done = 0; ok_ && done < size;) {
    char* rest = static_cast<char*>(data) + done;
    const ssize_t count = TEMP_FAILURE_RETRY(direction_ == Direction::kSend
                                                 ? send(socket_, rest, size - done, MSG_NOSIGNAL)
                                                 : recv(socket_, rest, size - done, 0));
    ok_ = count > 0;
    if (ok_) done += count;
  }
}

}  // namespace qptr::test
