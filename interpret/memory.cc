#include "interpret/memory.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"

namespace qptr::interpret {
namespace {

constexpr int64_t kVariableAlignment = 256;
// How far outside an allocation an integer may be, and still become a pointer to it.
constexpr uint64_t kWideMargin = uint64_t{1} << 30, kBufferMargin = 128, kVariableMargin = 2048;
// Where the variables start: the high word of a wide address, and a narrow address.
constexpr uint64_t kFirstHighWord = 0x1000'0000, kFirstNarrowAddress = 0x4000'0000;

}  // namespace

bool IsAmongVariables(uint64_t number, uint32_t pointer_size) {
  if (pointer_size == 4)
    return number + kVariableMargin >= kFirstNarrowAddress && number < 2 * kFirstNarrowAddress;
  return number >> 32 >= kFirstHighWord && number >> 32 < 2 * kFirstHighWord;
}

Scalar Allocation::Read(uint64_t offset, uint32_t size) const {
  Scalar scalar;
  for (uint32_t i = 0; i < size; ++i) {
    scalar.bits |= uint64_t{bytes[offset + i]} << 8 * i;
    if (!provenance.empty() && !scalar.provenance) scalar.provenance = provenance[offset + i];
  }
  return scalar;
}

Memory::Memory(Job& job, uint32_t pointer_size, uint8_t fill, Supervisor& supervisor)
    : fill_(fill),
      is_wide_(pointer_size == 8),
      supervisor_(supervisor),
      allocations_(1),
      next_narrow_address_(kFirstNarrowAddress + fill * 0x1'0100) {
  for (Buffer& buffer : job.buffers) {
    if (buffer.kind != Buffer::kPushConstants) {
      AddWindow(buffer.address, buffer.bytes.size(), kBufferMargin).allocations[kEveryone] =
          allocations_.size();
    }
    allocations_.push_back({.address = buffer.address,
                            .bytes = buffer.bytes,
                            .buffer = &buffer,
                            .read_only = buffer.kind != Buffer::kStorage});
  }
}

Memory::Window& Memory::AddWindow(uint64_t address, uint64_t size, uint64_t narrow_margin) {
  const uint64_t margin = address >> 32 != 0 ? kWideMargin : narrow_margin;
  return windows_[address - std::min(address, margin)] = {address, address + size + margin, {}};
}

// Wide addresses are scattered, and differently for each fill, so that no shader can guess one or
// count on their order. They lie above the buffers' and below the tags of legalized pointers.
Memory::Window& Memory::NewWindow(uint64_t size) {
  if (is_wide_) {
    const uint64_t scattered = (windows_.size() + 1) * (0x9E37'79B1U + 0x6A0'9E66U * fill_);
    const uint64_t high = kFirstHighWord + Truncate(scattered, 28);
    return AddWindow(high << 32 | uint64_t{fill_} << 16, size, 0);
  }
  const uint64_t address = next_narrow_address_;
  next_narrow_address_ += ir::RoundUp(size, kVariableAlignment) + 2 * kVariableMargin;
  if (next_narrow_address_ > UINT32_MAX) {
    supervisor_.Fail(Fault::kLimit, "the variables do not fit in 32-bit addresses");
  }
  return AddWindow(address, size, kVariableMargin);
}

uint32_t Memory::Add(Window& window, Allocation allocation) {
  allocation.address = window.address;
  const uint32_t number = window.allocations[allocation.owner] = allocations_.size();
  allocations_.push_back(std::move(allocation));
  return number;
}

Scalar Memory::Bind(size_t number, ir::Id variable, uint64_t size) {
  uint32_t& bound = bound_[{number, variable}];
  if (bound == 0 && supervisor_.Reserve(sizeof(Allocation))) {
    const Allocation& whole = allocations_[number + 1];
    size = std::min<uint64_t>(size, whole.bytes.size());
    bound = Add(NewWindow(size), {.bytes = whole.bytes.first(size),
                                  .variable = variable,
                                  .buffer = size == whole.bytes.size() ? whole.buffer : nullptr,
                                  .read_only = whole.read_only});
  }
  return {allocations_[bound].address, {.allocation = bound}};
}

Scalar Memory::Allocate(ir::Id variable, uint64_t size, bool is_shared) {
  size = std::min<uint64_t>(size, ir::kEndless);
  if (!supervisor_.Spend(size / 64)) return {};
  const uint32_t owner = is_shared ? kEveryone : running_;
  Instances& instances = instances_[{{variable, size}, owner}];
  if (instances.unused.empty()) {
    if (!supervisor_.Reserve(ir::RoundUp(size + 1, kVariableAlignment))) return {};
    std::vector<Window*>& windows = windows_of_[{variable, size}];
    if (windows.size() == instances.count) windows.push_back(&NewWindow(size));
    instances.unused.push_back(
        Add(*windows[instances.count++],
            {.variable = variable, .owner = owner, .storage = std::vector<uint8_t>(size)}));
    allocations_.back().bytes = allocations_.back().storage;
  }
  const uint32_t number = instances.unused.back();
  instances.unused.pop_back();
  Allocation& allocation = allocations_[number];
  std::ranges::fill(allocation.bytes, fill_);
  std::ranges::fill(allocation.provenance, Provenance{});
  allocation.read_only = allocation.is_free = false;
  return {allocation.address, {number, ++allocation.lifetime}};
}

void Memory::Free(Scalar pointer) {
  if (!pointer.provenance) return;
  Allocation& allocation = AllocationOf(pointer);
  allocation.is_free = true;
  instances_[{{allocation.variable, allocation.bytes.size()}, allocation.owner}].unused.push_back(
      pointer.provenance.allocation);
}

Scalar Memory::ToPointer(Scalar integer) const {
  const auto after = windows_.upper_bound(integer.bits);
  if (after == windows_.begin() || integer.bits >= std::prev(after)->second.end) {
    return {integer.bits};
  }
  const auto& allocations = std::prev(after)->second.allocations;
  auto found = allocations.find(kEveryone);
  if (found == allocations.end()) found = allocations.find(running_);
  if (found == allocations.end()) return {integer.bits};
  if (found->second == integer.provenance.allocation) return integer;
  return {integer.bits, {found->second, allocations_[found->second].lifetime}};
}

Scalar Memory::Resolve(Scalar pointer) const {
  return pointer.provenance ? pointer : ToPointer(pointer);
}

std::string Memory::Name(const Allocation& allocation) {
  return allocation.buffer != nullptr ? absl::StrCat("buffer '", allocation.buffer->name, "'")
                                      : supervisor_.Name(allocation.variable);
}

Range Memory::Reach(Scalar pointer, uint64_t size, Use use) {
  pointer = Resolve(pointer);
  Allocation& allocation = AllocationOf(pointer);
  const uint64_t offset = pointer.bits - allocation.address;
  const auto undefined = [&](const auto&... words) {
    supervisor_.Fail(Fault::kUndefined, absl::StrCat(words...));
  };
  if (!pointer.provenance) {
    undefined(pointer.bits == 0 ? "null" : "wild", " pointer: no allocation has the address 0x",
              absl::Hex(pointer.bits));
  } else if (allocation.is_free || allocation.lifetime != pointer.provenance.lifetime) {
    undefined("dangling pointer: the function of ", Name(allocation), " has returned");
  } else if (allocation.lack != nullptr) {
    supervisor_.Fail(Fault::kUnsupported, absl::StrCat(Name(allocation), " ", allocation.lack));
  } else if (offset > allocation.bytes.size() || size > allocation.bytes.size() - offset) {
    undefined("out of bounds: ", size, " bytes at offset ", static_cast<int64_t>(offset), " of ",
              Name(allocation), ", which has ", allocation.bytes.size());
  } else if (use == kWrite && allocation.read_only) {
    undefined("write to read-only memory: ", Name(allocation));
  }
  return supervisor_.fault() ? Range{} : Range{&allocation, offset};
}

// An allocation is as aligned as the shader says that it is, whatever address it was given.
void Memory::CheckAlignment(Range range, int64_t offset, uint64_t alignment) {
  const uint64_t at = range.offset + offset;
  if (alignment == 0 || at % alignment == 0 || (range.allocation->address + at) % alignment == 0) {
    return;
  }
  supervisor_.Fail(Fault::kUndefined,
                   absl::StrCat("misaligned: offset ", at, " of ", Name(*range.allocation),
                                " is no multiple of ", alignment));
}

void Memory::Write(Range range, int64_t offset, uint32_t size, Scalar scalar) {
  Allocation& allocation = *range.allocation;
  if (scalar.provenance && allocation.provenance.empty() && !allocation.storage.empty() &&
      supervisor_.Reserve(allocation.bytes.size(), sizeof(Provenance))) {
    allocation.provenance.resize(allocation.bytes.size());
  }
  const uint64_t at = range.offset + offset;
  for (uint32_t i = 0; i < size; ++i) {
    allocation.bytes[at + i] = scalar.bits >> 8 * i;
    if (!allocation.provenance.empty()) allocation.provenance[at + i] = scalar.provenance;
  }
}

}  // namespace qptr::interpret
