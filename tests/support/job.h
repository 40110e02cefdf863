#ifndef QPTR_TESTS_SUPPORT_JOB_H_
#define QPTR_TESTS_SUPPORT_JOB_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/support/words.h"

namespace qptr::test {

// Marks two words that hold an offset into a buffer, and are to hold the address of that byte.
struct Relocation {
  uint32_t word = 0;
  uint32_t buffer = 0;

  bool operator==(const Relocation&) const = default;
};

// Memory contents that may point into buffers whose addresses are not known yet.
struct Contents {
  Words words;
  std::vector<Relocation> relocations;

  void AppendAddress(uint32_t buffer, uint64_t offset);

  // The words once the buffers lie at `addresses`.
  absl::StatusOr<Words> Resolve(std::span<const uint64_t> addresses) const;
};

enum class BufferKind : uint32_t { kStorage, kUniform };

struct Buffer {
  BufferKind kind = BufferKind::kStorage;
  Contents contents;
};

using GroupCounts = std::array<uint32_t, 3>;

// The inputs of a compute shader.
struct Job {
  std::vector<Buffer> buffers;  // Bound in order in set 0.
  Contents push_constants;
  GroupCounts groups = {1, 1, 1};
};

// Where a job's buffers lay, and what they held afterwards.
struct Outcome {
  std::vector<uint64_t> addresses;
  std::vector<Words> buffers;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_JOB_H_
