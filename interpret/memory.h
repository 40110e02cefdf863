// Allocations of bytes that remember the provenance of what is stored in them. Internal.

#ifndef QPTR_INTERPRET_MEMORY_H_
#define QPTR_INTERPRET_MEMORY_H_

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "interpret/job.h"
#include "interpret/supervisor.h"
#include "interpret/value.h"

namespace qptr::interpret {

struct Allocation {
  // Takes bytes that Memory::Reach has checked.
  Scalar Read(uint64_t offset, uint32_t size) const;

  uint64_t address = 0;
  std::span<uint8_t> bytes;
  ir::Id variable = 0;             // Either this,
  const Buffer* buffer = nullptr;  // or this.
  uint32_t lifetime = 0;
  bool read_only = false;
  const char* lack = nullptr;  // Why it has no contents, if it has none.
  std::vector<uint8_t> storage;
  std::vector<Provenance> provenance;  // Of each byte. Empty until one has any.
};

// Bytes that may be accessed, or none after a fault.
struct Range {
  explicit operator bool() const { return allocation != nullptr; }

  Allocation* allocation = nullptr;
  uint64_t offset = 0;
};

class Memory {
 public:
  enum Use : uint8_t { kRead, kWrite };

  Memory(Job& job, uint8_t fill, Supervisor& supervisor);

  // The pointer to the start of one of the job's buffers.
  Scalar BufferPointer(size_t number) const;
  // The same, if `variable` has only the first `size` bytes of it.
  Scalar BufferPrefix(size_t number, ir::Id variable, uint64_t size);
  // A new instance of `variable`, whose bytes are undefined.
  Scalar Allocate(ir::Id variable, uint64_t size);
  // Ends an instance. Pointers to it dangle from then on.
  void Free(Scalar pointer);
  Allocation& AllocationOf(Scalar pointer) { return allocations_[pointer.provenance.allocation]; }

  // The pointer that an integer becomes. The host has published the addresses of its buffers, so
  // any integer may lead there. Only provenance leads to a variable.
  Scalar ToPointer(Scalar integer) const;

  // Checks an access of `size` bytes.
  Range Reach(Scalar pointer, uint64_t size, Use use);
  void CheckAlignment(Range range, int64_t offset, uint64_t alignment);
  void Write(Range range, int64_t offset, uint32_t size, Scalar scalar);

 private:
  std::string Name(const Allocation& allocation);

  const Job& job_;
  const uint8_t fill_;
  Supervisor& supervisor_;
  std::deque<Allocation> allocations_;  // One that stands for none, the buffers, the variables.
  absl::flat_hash_map<ir::Id, std::vector<uint32_t>> unused_;  // By variable.
  absl::flat_hash_map<std::pair<size_t, ir::Id>, uint32_t> prefixes_;
  uint64_t next_address_;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_MEMORY_H_
