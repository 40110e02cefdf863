#include "interpret/memory.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace qptr::interpret {
namespace {

constexpr int64_t kVariableAlignment = 256;

}  // namespace

Scalar Allocation::Read(uint64_t offset, uint32_t size) const {
  Scalar scalar;
  for (uint32_t i = 0; i < size; ++i) {
    scalar.bits |= uint64_t{bytes[offset + i]} << 8 * i;
    if (!provenance.empty() && !scalar.provenance) scalar.provenance = provenance[offset + i];
  }
  return scalar;
}

Memory::Memory(Job& job, uint8_t fill, Supervisor& supervisor)
    : job_(job),
      fill_(fill),
      supervisor_(supervisor),
      allocations_(1),
      next_address_(0x4000'0000 + fill * 0x1'0100) {
  for (Buffer& buffer : job.buffers) {
    allocations_.push_back({.address = buffer.address,
                            .bytes = buffer.bytes,
                            .buffer = &buffer,
                            .read_only = buffer.kind != Buffer::kStorage});
  }
}

Scalar Memory::BufferPointer(size_t number) const {
  return {job_.buffers[number].address, {.allocation = static_cast<uint32_t>(number + 1)}};
}

Scalar Memory::BufferPrefix(size_t number, ir::Id variable, uint64_t size) {
  const Scalar start = BufferPointer(number);
  const Allocation& whole = AllocationOf(start);
  if (size >= whole.bytes.size()) return start;
  const auto [prefix, is_new] = prefixes_.try_emplace({number, variable}, allocations_.size());
  if (is_new && supervisor_.Reserve(sizeof(Allocation))) {
    allocations_.push_back({.address = whole.address,
                            .bytes = whole.bytes.first(size),
                            .variable = variable,
                            .read_only = whole.read_only});
  }
  return supervisor_.fault() ? start : Scalar{start.bits, {.allocation = prefix->second}};
}

Scalar Memory::Allocate(ir::Id variable, uint64_t size) {
  if (!supervisor_.Spend(size / 64)) return {};
  std::vector<uint32_t>& unused = unused_[variable];
  if (unused.empty()) {
    // The gap keeps the end of one variable from being the start of the next.
    const int64_t room = ir::RoundUp(size + 1, kVariableAlignment);
    if (!supervisor_.Reserve(room)) return {};
    unused.push_back(allocations_.size());
    Allocation& fresh = allocations_.emplace_back(Allocation{
        .address = next_address_, .variable = variable, .storage = std::vector<uint8_t>(size)});
    fresh.bytes = fresh.storage;
    next_address_ += room;
  }
  const uint32_t number = unused.back();
  unused.pop_back();
  Allocation& allocation = allocations_[number];
  std::ranges::fill(allocation.bytes, fill_);
  std::ranges::fill(allocation.provenance, Provenance{});
  allocation.read_only = false;
  return {allocation.address, {number, allocation.lifetime}};
}

void Memory::Free(Scalar pointer) {
  if (!pointer.provenance) return;
  Allocation& allocation = AllocationOf(pointer);
  ++allocation.lifetime;
  unused_[allocation.variable].push_back(pointer.provenance.allocation);
}

Scalar Memory::ToPointer(Scalar integer) const {
  const std::optional<size_t> number = job_.Find(integer.bits);
  if (!number || job_.buffers[*number].kind == Buffer::kPushConstants) return integer;
  return {integer.bits, BufferPointer(*number).provenance};
}

std::string Memory::Name(const Allocation& allocation) {
  return allocation.buffer != nullptr ? absl::StrCat("buffer '", allocation.buffer->name, "'")
                                      : supervisor_.Name(allocation.variable);
}

Range Memory::Reach(Scalar pointer, uint64_t size, Use use) {
  if (!pointer.provenance) pointer = ToPointer(pointer);
  Allocation& allocation = AllocationOf(pointer);
  const uint64_t offset = pointer.bits - allocation.address;
  const auto undefined = [&](const auto&... words) {
    supervisor_.Fail(Fault::kUndefined, absl::StrCat(words...));
  };
  if (!pointer.provenance) {
    undefined(pointer.bits == 0 ? "null" : "wild", " pointer: no allocation has the address 0x",
              absl::Hex(pointer.bits));
  } else if (allocation.lifetime != pointer.provenance.lifetime) {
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
  if (scalar.provenance && allocation.provenance.empty() &&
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
