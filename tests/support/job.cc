#include "tests/support/job.h"

#include "absl/strings/str_cat.h"

namespace qptr::test {

void Contents::AppendAddress(uint32_t buffer, uint64_t offset) {
  relocations.push_back({.word = static_cast<uint32_t>(words.size()), .buffer = buffer});
  words.push_back(static_cast<uint32_t>(offset));
  words.push_back(static_cast<uint32_t>(offset >> 32));
}

absl::StatusOr<Words> Contents::Resolve(std::span<const uint64_t> addresses) const {
  Words resolved = words;
  for (const auto [word, buffer] : relocations) {
    if (buffer >= addresses.size()) {
      return absl::InvalidArgumentError(absl::StrCat("there is no buffer ", buffer, " to address"));
    }
    if (size_t{word} + 2 > words.size()) {
      return absl::InvalidArgumentError(absl::StrCat("no room for an address at word ", word));
    }
    const uint64_t address = addresses[buffer] + (uint64_t{words[word + 1]} << 32 | words[word]);
    resolved[word] = static_cast<uint32_t>(address);
    resolved[word + 1] = static_cast<uint32_t>(address >> 32);
  }
  return resolved;
}

}  // namespace qptr::test
