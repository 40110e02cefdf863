// Stands in for the command, for tests whose files give its flags and expect its messages.

#ifndef QPTR_TESTS_DRIVER_H_
#define QPTR_TESTS_DRIVER_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "api/qptr.h"

namespace qptr::test {

// The target is Vulkan 1.2 unless a flag says otherwise. An unknown flag is an error.
absl::StatusOr<Options> ParseFlags(std::span<const std::string> flags);

// Every field of each diagnostic.
std::string Describe(std::span<const Diagnostic> diagnostics);

}  // namespace qptr::test

#endif  // QPTR_TESTS_DRIVER_H_
