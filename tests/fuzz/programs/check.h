// What is demanded of qptr on a generated program.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_CHECK_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_CHECK_H_

#include <string>

#include "tests/fuzz/programs/program_generator.h"

namespace qptr::fuzz {

// Legalizes the program, and then the output. Each output must be valid and compute what the
// program does. Says what went wrong, or gives an empty string.
std::string Check(const Program& program);

// The program as assembly, after comments with `failure` and the commands that show it. They expect
// the program in NAME.spvasm, and its job in NAME.json.
std::string Describe(const Program& program, const std::string& failure, const std::string& name);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_CHECK_H_
