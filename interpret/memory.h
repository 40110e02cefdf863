// Allocations of bytes that remember the provenance of what is stored in them. Internal.

#ifndef QPTR_INTERPRET_MEMORY_H_
#define QPTR_INTERPRET_MEMORY_H_

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "interpret/job.h"
#include "interpret/supervisor.h"
#include "interpret/value.h"

namespace qptr::interpret {

// In place of an invocation's number, for memory that all of them see.
inline constexpr uint32_t kEveryone = UINT32_MAX;

struct Allocation {
  // Takes bytes that Memory::Reach has checked.
  Scalar Read(uint64_t offset, uint32_t size) const;

  uint64_t address = 0;
  std::span<uint8_t> bytes;
  ir::Id variable = 0;             // Unless its address is a device's.
  const Buffer* buffer = nullptr;  // If it is the whole of one.
  uint32_t owner = kEveryone;
  uint32_t lifetime = 0;
  bool is_free = false;
  bool read_only = false;
  const char* lack = nullptr;  // Why it has no contents, if it has none.
  std::vector<uint8_t> storage;
  std::vector<Provenance> provenance;  // Of each byte of `storage`, once one has any.
};

// Bytes that may be accessed, or none after a fault.
struct Range {
  explicit operator bool() const { return allocation != nullptr; }

  Allocation* allocation = nullptr;
  uint64_t offset = 0;
};

// Whether a number lies where the variables' addresses do.
bool IsAmongVariables(uint64_t number, uint32_t pointer_size);

class Memory {
 public:
  enum Use : uint8_t { kRead, kWrite };

  Memory(Job& job, uint32_t pointer_size, uint8_t fill, Supervisor& supervisor);

  // Says which invocation runs from now on.
  void SwitchTo(uint32_t invocation) { running_ = invocation; }

  // The logical pointer to a buffer of the job, of which `variable` has `size` bytes at most.
  Scalar Bind(size_t number, ir::Id variable, uint64_t size);
  // A new instance of `variable`, whose bytes are undefined. If it is not shared, it has the
  // address that the other invocations' instances have.
  Scalar Allocate(ir::Id variable, uint64_t size, bool is_shared);
  // Ends an instance. Pointers to it dangle from then on.
  void Free(Scalar pointer);
  Allocation& AllocationOf(Scalar pointer) { return allocations_[pointer.provenance.allocation]; }

  // The pointer that an integer becomes, however it was computed: one into the allocation that is
  // at or near that address for the running invocation.
  Scalar ToPointer(Scalar integer) const;
  // The pointer with the allocation that the running invocation reaches through it.
  Scalar Resolve(Scalar pointer) const;

  // Checks an access of `size` bytes.
  Range Reach(Scalar pointer, uint64_t size, Use use);
  void CheckAlignment(Range range, int64_t offset, uint64_t alignment);
  void Write(Range range, int64_t offset, uint32_t size, Scalar scalar);

 private:
  // The addresses that lead to one allocation, or to one for each invocation.
  struct Window {
    uint64_t address = 0;
    uint64_t end = 0;
    absl::flat_hash_map<uint32_t, uint32_t> allocations;  // By owner.
  };
  // A variable and its bytes, which differ from time to time for an array of run-time length.
  using Sized = std::pair<ir::Id, uint64_t>;
  // The allocations that one owner has made for one variable.
  struct Instances {
    size_t count = 0;
    std::vector<uint32_t> unused;
  };

  Window& AddWindow(uint64_t address, uint64_t size, uint64_t narrow_margin);
  Window& NewWindow(uint64_t size);
  uint32_t Add(Window& window, Allocation allocation);
  std::string Name(const Allocation& allocation);

  const uint8_t fill_;
  const bool is_wide_;  // Pointers have 64 bits.
  Supervisor& supervisor_;
  uint32_t running_ = 0;
  std::deque<Allocation> allocations_;  // One that stands for none, the buffers, the variables.
  std::map<uint64_t, Window> windows_;  // By their first address.
  absl::flat_hash_map<Sized, std::vector<Window*>> windows_of_;  // One for each nested call.
  absl::flat_hash_map<std::pair<Sized, uint32_t>, Instances> instances_;  // With their owner.
  absl::flat_hash_map<std::pair<size_t, ir::Id>, uint32_t> bound_;
  uint64_t next_narrow_address_;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_MEMORY_H_
