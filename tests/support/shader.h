#ifndef QPTR_TESTS_SUPPORT_SHADER_H_
#define QPTR_TESTS_SUPPORT_SHADER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tests/support/job.h"

// Makes and inspects SPIR-V for the environment of the executable cases, which is Vulkan 1.2 unless
// a --target-env among their `flags` says otherwise.
namespace qptr::test {

// Does not validate, so the text may be loose SPIR-V.
absl::StatusOr<Words> Assemble(std::string_view assembly, std::span<const std::string> flags = {});

// Runs glslang on the source of a compute shader.
absl::StatusOr<Words> CompileGlsl(std::string_view source);
// The same on HLSL for a stage such as "frag", which glslang then neither legalizes nor optimizes.
absl::StatusOr<Words> CompileHlsl(std::string_view source, const std::string& stage);

// One instruction on each line, with numeric ids, no indentation and no header.
absl::StatusOr<std::string> Disassemble(std::span<const uint32_t> spirv);

// Also heeds --scalar-block-layout.
absl::Status Validate(std::span<const uint32_t> spirv, std::span<const std::string> flags = {});

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_SHADER_H_
