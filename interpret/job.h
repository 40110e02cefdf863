// The memory that the host gives a compute shader or a kernel, and gets back from it.

#ifndef QPTR_INTERPRET_JOB_H_
#define QPTR_INTERPRET_JOB_H_

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qptr/module.h"

namespace qptr::interpret {

using Triple = std::array<uint32_t, 3>;

struct Binding {
  // The binding of a buffer variable. A decoration that is missing counts as 0.
  static Binding Of(const ir::Module& module, ir::Id variable);

  auto operator<=>(const Binding&) const = default;

  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;  // Of a descriptor array, with the last index counting fastest.
};

struct Buffer {
  enum Kind : uint8_t { kStorage, kUniform, kPushConstants };

  // A little-endian integer. Bytes past the end read as zero and are not written.
  uint64_t Read(size_t offset, size_t size) const;
  void Write(size_t offset, size_t size, uint64_t value);

  std::string name;
  Kind kind = kStorage;
  std::optional<Binding> binding;  // Without one, only its address leads to a buffer.
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
};

// What the host passes for one parameter of a kernel.
struct Argument {
  enum Kind : uint8_t { kValue, kBuffer, kLocal };

  Kind kind = kValue;
  Buffer value = {};  // Only its bytes count.
  size_t buffer = 0;  // Its number in the job.
  uint32_t local_bytes = 0;
};

// What a kernel needs besides its buffers, whether it runs as a Kernel or as a converted shader.
struct Launch {
  std::vector<Argument> arguments = {};
  std::optional<Triple> local_size = {};  // By default the one that the kernel requires, or 1,1,1.
  Triple global_offset = {0, 0, 0};
  uint32_t dimensions = 3;
};

struct Job {
  // Within these, the addresses of all buffers fit 32 bits.
  static constexpr size_t kMaxBuffers = 1 << 16, kMaxBytes = 1 << 28;

  // Appends a buffer of zeros, and gives it an address.
  Buffer& Add(std::string name, size_t size);
  // The number of the buffer that has the byte at `address`.
  std::optional<size_t> Find(uint64_t address) const;

  uint32_t address_size = 8;    // 8 or 4. Set it before adding buffers.
  std::vector<Buffer> buffers;  // In the order of their addresses.
  Triple groups = {1, 1, 1};
  std::optional<Launch> launch = {};
  std::string entry_point = {};  // That it is for. Empty takes the first.
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_JOB_H_
