// Legalizes with a qptr command, such as that of a release, in place of this build.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_OUTSIDE_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_OUTSIDE_H_

#include <cstdint>
#include <span>
#include <string>

#include "api/qptr.h"

namespace qptr::fuzz {

// On failure, the one diagnostic has the command's first error as its message.
Result LegalizeOutside(const std::string& command, std::span<const uint32_t> words,
                       const Options& options);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_OUTSIDE_H_
