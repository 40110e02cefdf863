// Launches that are written as words, as on run_kernel's command line. docs/host.md has the syntax.

#ifndef QPTR_EXAMPLES_HOST_SESSION_H_
#define QPTR_EXAMPLES_HOST_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "examples/host/device.h"
#include "examples/host/numbers.h"
#include "examples/host/program.h"

namespace qptr::host {

struct NamedBuffer {
  std::string name;
  NumberType type;
  Buffer buffer;

  size_t count() const { return buffer.bytes.size() / type.size; }
};

// "NAME: 1 2 3".
std::string Format(const NamedBuffer& buffer);
// "FILE:LINE: trap: MESSAGE".
std::string Format(const Reflection::Trap& trap);

class Session {
 public:
  explicit Session(Program& program) : program_(program) {}

  // Takes a kernel's name, and then its arguments and the flags of its range.
  absl::StatusOr<Outcome> Launch(std::span<const std::string> words);

  // Those that all launches so far have made, in order.
  const std::vector<NamedBuffer>& buffers() const { return buffers_; }
  const NamedBuffer* Find(std::string_view name) const;

 private:
  absl::StatusOr<Argument> ParseArgument(std::string_view word);
  absl::StatusOr<Argument> ParseBuffer(std::string_view name, std::string_view contents);
  absl::StatusOr<Argument> ParseImage(std::string_view word);
  absl::StatusOr<Argument> ParseValue(std::string_view word) const;
  absl::StatusOr<Value> ParseNumbers(NumberType type, std::string_view list) const;
  absl::StatusOr<uint64_t> ParseNumber(NumberType type, std::string_view text) const;

  Program& program_;
  std::vector<NamedBuffer> buffers_;
};

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_SESSION_H_
