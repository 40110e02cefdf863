// Changed cases, run before and after legalizing.
//
// A mutant is a binary module whose OpSourceExtension holds the header of the case that it was made
// from, and so its buffers. What the case expects of them no longer counts. A Kernel has its
// inputs there as JSON.

#ifndef QPTR_TESTS_FUZZ_MUTANTS_H_
#define QPTR_TESTS_FUZZ_MUTANTS_H_

#include <string>
#include <string_view>

#include "interpret/job.h"

namespace qptr::fuzz {

// The binary `module` with the header of the case whose text is `source`.
std::string WithJob(std::string_view module, std::string_view source);

// The binary Kernel `module` with its launch.
std::string WithLaunch(std::string_view module, const interpret::Job& job);

struct Verdict {
  bool was_compared = false;  // It has one result, and qptr gives a module for it.
  std::string finding;
};

// If it can be compared, its pointers lie within their facts and the output has the same result.
Verdict JudgeMutant(std::string_view input);

inline std::string CheckMutant(std::string_view input) { return JudgeMutant(input).finding; }

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_MUTANTS_H_
