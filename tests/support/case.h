#ifndef QPTR_TESTS_SUPPORT_CASE_H_
#define QPTR_TESTS_SUPPORT_CASE_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tests/support/job.h"

namespace qptr::test {

// A compute shader whose comments, each `; KEY: VALUE` or `// KEY: VALUE` at the start of a line,
// give its inputs and the right result.
//
//   storage N, uniform N, push   32-bit words: 7, 0xff, -1, 1.5, 0*8 (eight zeros), or @2+16 (two
//                                words: the address of byte 16 of buffer 2)
//   expect N                     buffer N afterwards; without this line it must be unchanged
//   flags                        more arguments for qptr
//   target                       an environment other than vulkan1.2
//   spec N                       the value of specialization constant N, given after legalizing
//   has, lacks                   a pattern on the output's disassembly
//   recovered, erased            the same, only with --interface=recover
//   refuse                       qptr must fail, with this pattern in its message
//   unless                       such a refusal is accepted in place of a module
//
// A case with no buffers may be any kind of shader. It is validated and matched, and not run.
struct Case {
  enum class Language { kAssembly, kGlsl };
  enum class Interface { kKeep, kRecover };

  // Takes a .comp file for GLSL and any other for assembly.
  static absl::StatusOr<Case> Load(const std::filesystem::path& path);
  static absl::StatusOr<Case> Parse(std::string source, Language language = Language::kAssembly);

  absl::StatusOr<Words> Compile() const;
  bool IsRun() const { return !job.buffers.empty(); }

  // Each check returns an error that says what differs.
  absl::Status CheckBuffers(const Outcome& outcome) const;
  absl::Status CheckPatterns(std::span<const uint32_t> output, Interface interface) const;
  absl::Status CheckRefusal(std::string_view message) const;

  std::string source;
  Language language = Language::kAssembly;
  Job job;
  std::vector<Contents> expected;  // One for each buffer.
  std::vector<std::string> flags;  // With the target, as --target-env.
  std::map<uint32_t, std::string> specialization;
  std::vector<std::string> has;
  std::vector<std::string> lacks;
  std::vector<std::string> recovered;
  std::vector<std::string> erased;
  std::vector<std::string> refuse;
  std::vector<std::string> unless;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_CASE_H_
