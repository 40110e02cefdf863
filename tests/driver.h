// Stands in for the command, for tests whose files give its flags and expect its messages.

#ifndef QPTR_TESTS_DRIVER_H_
#define QPTR_TESTS_DRIVER_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "api/models.h"
#include "api/qptr.h"

namespace qptr::test {

// The target is Vulkan 1.2 unless a flag says otherwise. An unknown flag is an error.
absl::StatusOr<Options> ParseFlags(std::span<const std::string> flags);

// The models of provenance to try a file under besides the default: one that its name picks, or
// all of them if QPTR_EVERY_MODEL is in the environment.
std::vector<NamedProvenanceModel> OtherModelsFor(std::string_view name);

// Every field of each diagnostic.
std::string Describe(std::span<const Diagnostic> diagnostics);

}  // namespace qptr::test

#endif  // QPTR_TESTS_DRIVER_H_
