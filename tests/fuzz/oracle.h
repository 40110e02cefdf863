// What the fuzzers demand of qptr on one input. An input is a file that the command takes too.

#ifndef QPTR_TESTS_FUZZ_ORACLE_H_
#define QPTR_TESTS_FUZZ_ORACLE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "api/qptr.h"

namespace qptr::fuzz {

// An input chooses its options with these bits. A binary module has them as its generator word, and
// text as a decimal number after kOptionsComment. Saved inputs depend on their values.
enum OptionBit : uint32_t {
  kRecover = 1 << 0,
  kSkipValidation = 1 << 1,
  kUntyped = 1 << 2,
  kScalarLayout = 1 << 3,
  kUniformStandardLayout = 1 << 4,
  kRelaxedLayout = 1 << 5,
  kWorkgroupScalarLayout = 1 << 6,
  kSkipLayout = 1 << 7,
  kSmallPointers = 1 << 8,
  kSmallBools = 1 << 9,
  kStd430 = 1 << 10,
  kStd140 = 1 << 11,
  kEnvironmentUnit = 1 << 12,  // The lowest of three bits.
};
inline constexpr uint32_t kOptionBitCount = 15;
inline constexpr size_t kOptionsWord = 2;
inline constexpr std::string_view kOptionsComment = "; fuzz-options-v1: ";

Options OptionsOf(std::string_view input);

// Each gives what is wrong and the flags that show it, or nothing.

// The result is a valid module or a diagnostic, and validation does not change the module.
std::string CheckAnyInput(std::string_view input);

// That, and no valid module is called malformed: not the input, nor what qptr made of it.
std::string CheckModule(std::string_view input);

// For a fuzzer's entry point.
void AbortOnFinding(const std::string& finding);

inline std::string_view BytesOf(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_ORACLE_H_
