#include "interpret/job.h"

#include <algorithm>
#include <utility>

#include "qptr/shape.h"

namespace qptr::interpret {

Binding Binding::Of(const ir::Module& module, ir::Id variable) {
  return {.set = module.Find(variable, ir::Decoration::DescriptorSet).value_or(0),
          .binding = module.Find(variable, ir::Decoration::Binding).value_or(0)};
}

uint64_t Buffer::Read(size_t offset, size_t size) const {
  uint64_t value = 0;
  for (size_t i = 0; i < size && offset + i < bytes.size(); ++i) {
    value |= uint64_t{bytes[offset + i]} << 8 * i;
  }
  return value;
}

void Buffer::Write(size_t offset, size_t size, uint64_t value) {
  for (size_t i = 0; i < size && offset + i < bytes.size(); ++i) bytes[offset + i] = value >> 8 * i;
}

Buffer& Job::Add(std::string name, size_t size) {
  // Addresses are far from the numbers that people write, since only its value tells that a word
  // holds one. A wide one carries into its high word within the buffer, to show up 32-bit sums.
  uint64_t address = ((0x00A7'3C52 + 2 * uint64_t{buffers.size()}) << 32) - 64;
  if (address_size == 4) {
    address = buffers.empty()
                  ? 0x1D3B'7100
                  : ir::RoundUp(buffers.back().address + buffers.back().bytes.size() + 256, 256);
  }
  return buffers.emplace_back(
      Buffer{.name = std::move(name), .address = address, .bytes = std::vector<uint8_t>(size)});
}

std::optional<size_t> Job::Find(uint64_t address) const {
  const size_t after =
      std::ranges::upper_bound(buffers, address, {}, &Buffer::address) - buffers.begin();
  if (after == 0) return std::nullopt;
  const Buffer& buffer = buffers[after - 1];
  return address - buffer.address < buffer.bytes.size() ? std::optional(after - 1) : std::nullopt;
}

}  // namespace qptr::interpret
