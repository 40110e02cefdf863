// Runs the audit for tests and fuzzers.

#ifndef QPTR_TESTS_SUPPORT_AUDIT_H_
#define QPTR_TESTS_SUPPORT_AUDIT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "api/qptr.h"

namespace qptr::test {

// The rules that `output` breaks and its input did not, one a line, or nothing. The input is a
// binary module or assembly. IR text no longer shows what it broke, so it has no findings.
std::string Audit(std::string_view input, std::span<const uint32_t> output, const Options& options);
std::string Audit(std::span<const uint32_t> input, std::span<const uint32_t> output,
                  const Options& options);

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_AUDIT_H_
