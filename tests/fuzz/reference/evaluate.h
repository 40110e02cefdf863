// The right result of a generated program, from its typed SPIR-V and a flat memory of bytes.

#ifndef QPTR_TESTS_FUZZ_REFERENCE_EVALUATE_H_
#define QPTR_TESTS_FUZZ_REFERENCE_EVALUATE_H_

#include <cstdint>
#include <span>
#include <string>

#include "api/qptr.h"
#include "interpret/job.h"
#include "interpret/specialize.h"

namespace qptr::fuzz::reference {

struct Launch {
  PointerModel model;
  std::string entry_point;
  interpret::Specialization specialization;  // Of 32-bit integers.
  uint8_t fill = 0;                          // What is never written. It also moves the variables.
};

// Runs one row of invocations, and changes the buffers in place. It takes a well-typed module with
// no recursion, and knows only what the generator writes. Says why it stopped early, if it did.
std::string Evaluate(std::span<const uint32_t> words, const Launch& launch, interpret::Job& job);

}  // namespace qptr::fuzz::reference

#endif  // QPTR_TESTS_FUZZ_REFERENCE_EVALUATE_H_
