// The inputs that fuzzing starts from.

#ifndef QPTR_TESTS_FUZZ_SEEDS_H_
#define QPTR_TESTS_FUZZ_SEEDS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace qptr::fuzz {

struct Seed {
  std::string name;  // A file name, which ends in .spv, .spvasm, .qptr or .mutant.
  std::string bytes;
};

// Each of tests/cases as a binary, as what it legalizes to, as IR text, as assembly if it is, and
// as a binary with its job if it has one. And some generated Kernels in the same forms.
absl::StatusOr<std::vector<Seed>> SeedsFromCases();

// The modules of a folder as binaries, with the layout flags of its manifest if it has one.
absl::StatusOr<std::vector<Seed>> SeedsFromFolder(const std::filesystem::path& folder);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_SEEDS_H_
