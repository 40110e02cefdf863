// Shrinks a program that fails.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_REDUCE_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_REDUCE_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "tests/fuzz/programs/program_generator.h"

namespace qptr::fuzz {

// A small program for which `fails` holds, as it does for the program of `bytes`. It may do
// something undefined unless `fails` rules that out.
Program Reduce(std::vector<uint8_t> bytes, const Menu& menu,
               const std::function<bool(const Program&)>& fails);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_REDUCE_H_
