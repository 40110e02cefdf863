// What the fuzzers demand of qptr on one input. An input is a file that the command takes too.

#ifndef QPTR_TESTS_FUZZ_ORACLE_H_
#define QPTR_TESTS_FUZZ_ORACLE_H_

#include <string>
#include <string_view>

#include "tests/fuzz/option_bits.h"

namespace qptr::fuzz {

// Each gives what is wrong and the flags that show it, or nothing.

// The result is a valid module or a diagnostic, and validation does not change the module. Assembly
// gives the words that SPIRV-Tools makes of it.
std::string CheckAnyInput(std::string_view input);

// That, and no valid module is called malformed: not the input, nor what qptr made of it.
std::string CheckModule(std::string_view input);

// For a fuzzer's entry point.
void AbortOnFinding(const std::string& finding);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_ORACLE_H_
