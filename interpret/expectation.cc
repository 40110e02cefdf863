#include "interpret/expectation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "interpret/memory.h"
#include "qptr/shape.h"

namespace qptr::interpret {
namespace {

constexpr uint64_t kBufferAlignment = 256;

// A pointer may be one past the end.
bool IsInBuffers(const Job& job, uint64_t address) {
  return job.Find(address) || job.Find(address - 1);
}

std::string NameOfByte(const Buffer& buffer, size_t at) {
  return absl::StrCat("byte ", at, " of buffer '", buffer.name, "'");
}

}  // namespace

Job Relocated(Job job, uint8_t fill) {
  const bool is_wide = job.address_size == 8;
  const auto moved = [&](const Buffer& buffer) {
    // A wide address stays just below a carry into its high word.
    const uint64_t distance =
        is_wide ? (uint64_t{fill} << 48) - fill * kBufferAlignment : fill * 0x1'0100;
    return ir::RoundDown(buffer.address, kBufferAlignment) + distance;
  };
  // Only a wide address is told from a number for certain.
  const auto move_addresses = [&](Buffer& holder) {
    for (size_t at = 0; is_wide && at + 8 <= holder.bytes.size(); at += 4) {
      const uint64_t address = holder.Read(at, 8);
      std::optional<size_t> target = job.Find(address);
      if (!target) target = job.Find(address - 1);
      if (target)
        holder.Write(at, 8, address - job.buffers[*target].address + moved(job.buffers[*target]));
    }
  };
  for (Buffer& buffer : job.buffers) move_addresses(buffer);
  for (Argument& argument : job.launch->arguments) move_addresses(argument.value);
  for (Buffer& buffer : job.buffers) buffer.address = moved(buffer);
  return job;
}

Expectation::Expectation(std::span<const Job> outcomes) : outcomes_(outcomes) {
  for (size_t buffer = 0; buffer < outcomes.front().buffers.size(); ++buffer) Classify(buffer);
}

bool Expectation::IsPointer(size_t buffer, size_t at) const {
  return std::ranges::all_of(outcomes_, [&](const Job& job) {
    const uint64_t word = job.buffers[buffer].Read(at, job.address_size);
    return IsInBuffers(job, word) || IsAmongVariables(word, job.address_size);
  });
}

void Expectation::Classify(size_t buffer) {
  const Buffer& first = outcomes_.front().buffers[buffer];
  std::vector<Kind>& kinds = kinds_.emplace_back(first.bytes.size(), kFixed);
  for (const Job& outcome : outcomes_) {
    const std::vector<uint8_t>& bytes = outcome.buffers[buffer].bytes;
    if (bytes == first.bytes) continue;
    for (size_t at = 0; at < bytes.size(); ++at) {
      if (bytes[at] != first.bytes[at]) kinds[at] = kUndefined;
    }
  }
  // Memory is aligned, so a pointer's lowest byte is fixed. It starts at most `size` - 1 bytes
  // before one that varies.
  const size_t size = outcomes_.front().address_size;
  size_t untried = 0;
  for (size_t at = 0; at < kinds.size(); ++at) {
    if (kinds[at] != kUndefined) continue;
    untried = std::max(untried, at - std::min(at, size - 1));
    for (; untried < at && untried + size <= kinds.size(); ++untried) {
      if (!IsPointer(buffer, untried)) continue;
      std::fill_n(kinds.begin() + untried, size, kPointerRest);
      kinds[untried] = kPointerStart;
      untried += size - 1;
      pointer_bytes_ += size;
    }
    if (kinds[at] == kUndefined && undefined_bytes_++ == 0)
      first_undefined_ = NameOfByte(first, at);
  }
}

std::optional<std::string> Expectation::FindDifference(size_t run, const Job& outcome) const {
  const Job& job = outcomes_[run];
  for (size_t number = 0; number < job.buffers.size(); ++number) {
    const Buffer &expected = job.buffers[number], &found = outcome.buffers[number];
    if (expected.bytes == found.bytes) continue;
    for (size_t at = 0; at < expected.bytes.size(); ++at) {
      const Kind kind = kinds_[number][at];
      if (kind != kFixed && kind != kPointerStart) continue;
      const size_t size = kind == kFixed ? 1 : job.address_size;
      const uint64_t a = expected.Read(at, size), b = found.Read(at, size);
      const bool are_addresses = size == 8 && IsInBuffers(job, a) && IsInBuffers(job, b);
      if (a == b || (kind == kPointerStart && b != 0 && !are_addresses)) continue;
      return absl::StrCat(kind == kFixed ? "" : "the pointer at ", NameOfByte(expected, at),
                          " is 0x", absl::Hex(b, absl::kZeroPad2), " instead of 0x",
                          absl::Hex(a, absl::kZeroPad2));
    }
  }
  return std::nullopt;
}

bool Expectation::Changes(const Job& start) const { return FindDifference(0, start).has_value(); }

}  // namespace qptr::interpret
