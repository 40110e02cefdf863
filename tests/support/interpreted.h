// Runs the jobs of the executable cases on the interpreter.

#ifndef QPTR_TESTS_SUPPORT_INTERPRETED_H_
#define QPTR_TESTS_SUPPORT_INTERPRETED_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "interpret/job.h"
#include "interpret/specialize.h"
#include "tests/support/job.h"

namespace qptr::test {

enum class Bindings : uint8_t { kOneForEachBuffer, kOneDescriptorArray };

// The same buffers in the same order, and then the push constants.
absl::StatusOr<interpret::Job> ToInterpreter(const Job& job,
                                             Bindings bindings = Bindings::kOneForEachBuffer);

// The module with these values as its defaults.
absl::StatusOr<Words> Specialized(const Words& spirv, const interpret::Specialization& values);

absl::StatusOr<Outcome> Interpret(const Words& spirv, const Job& job,
                                  Bindings bindings = Bindings::kOneForEachBuffer);

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_INTERPRETED_H_
