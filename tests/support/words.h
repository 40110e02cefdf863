// A binary module as words and as bytes.

#ifndef QPTR_TESTS_SUPPORT_WORDS_H_
#define QPTR_TESTS_SUPPORT_WORDS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qptr::test {

using Words = std::vector<uint32_t>;

inline std::string BytesOf(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

// Leaves out the bytes after the last whole word.
inline Words WordsOf(std::string_view bytes) {
  Words words(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t));
  return words;
}

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_WORDS_H_
