// What is demanded of qptr on a generated program.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_CHECK_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_CHECK_H_

#include <cstdint>
#include <string>

#include "tests/fuzz/programs/program_generator.h"

namespace qptr::fuzz {

// What checks have gone through.
struct Totals {
  uint64_t entry_points = 0;
  uint64_t pointers = 0;  // Held against their facts.
  uint64_t outputs = 0;
  uint64_t second_outputs = 0;
  uint64_t too_narrow = 0;  // Programs that were rightly refused, for their 4-byte pointers.
  uint64_t fell_back = 0;   // Outputs for which inclusion replaced the chosen model.
  uint64_t trapped = 0;     // Entry points in which an invocation did.
  uint64_t strays = 0;      // Entry points with a stray access that a check has caught.
  uint64_t unseen = 0;      // Those with one that may have been behind an address.
};

struct Checking {
  bool twice = true;    // Whether the output is legalized in turn.
  std::string command;  // A qptr command that legalizes in place of this build, if not empty.
  Totals* totals = nullptr;
};

// Each entry point must leave the bytes that the reference evaluator does, or for a Kernel or a
// program with a stack, those that the interpreter does. That is once lowered, when each
// pointer must also lie within its facts, and once legalized, which must give a valid module. With
// checks, it must instead trap on the line where the interpreter stops, if that does. Says what
// went wrong, or gives an empty string.
std::string Check(const Program& program, const Checking& checking = {});

// The program as assembly, after comments with `failure` and the commands that show it. They expect
// the program in NAME.spvasm, and its job in NAME.json.
std::string Describe(const Program& program, const std::string& failure, const std::string& name);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_CHECK_H_
