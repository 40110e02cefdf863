// How a fuzzer's input carries the options that it is legalized with.

#ifndef QPTR_TESTS_FUZZ_OPTION_BITS_H_
#define QPTR_TESTS_FUZZ_OPTION_BITS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
  kAddresses = 1 << 15,
  kStack = 1 << 16,
  kTrapRecord = 1 << 17,
  kNarrowStorage = 1 << 18,
  kStripReflection = 1 << 19,
  // Above the generator words of real compilers.
  kUnification = 1 << 24,
  kCallSites = 1 << 25,
  kNoFields = 1 << 26,
  kChecks = 1 << 27,
};
inline constexpr uint32_t kOptionBitCount = 28;
inline constexpr size_t kOptionsWord = 2;
inline constexpr std::string_view kOptionsComment = "; fuzz-options-v1: ";

// What kStack, kTrapRecord and kNarrowStorage give.
inline constexpr uint32_t kStackSize = 1 << 16;
inline constexpr Descriptor kTrapBuffer = {3, 0};
std::vector<std::string> NarrowCapabilities();

Options OptionsOf(std::string_view input);
uint32_t BitsFor(const Options& options);
// The line that gives text these options.
std::string CommentFor(const Options& options);

// The command's flags for these options, each after a space.
std::string FlagsOf(const Options& options);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_OPTION_BITS_H_
