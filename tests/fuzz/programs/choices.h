#ifndef QPTR_TESTS_FUZZ_PROGRAMS_CHOICES_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_CHOICES_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

namespace qptr::fuzz {

// Decisions, one byte each. Zero is always the simplest, and is what follows the last byte.
class Choices {
 public:
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint32_t Below(uint32_t bound) { return Next() % bound; }
  bool Percent(uint32_t chance) { return Next() * 100 / 256 >= 100 - chance; }

  template <typename T>
  T Among(std::initializer_list<T> options) {
    return options.begin()[Below(options.size())];
  }
  template <typename T>
  T Among(const std::vector<T>& options) {
    return options[Below(options.size())];
  }

 private:
  uint32_t Next() { return next_ < bytes_.size() ? bytes_[next_++] : 0; }

  std::span<const uint8_t> bytes_;
  size_t next_ = 0;
};

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_CHOICES_H_
