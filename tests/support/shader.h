#ifndef QPTR_TESTS_SUPPORT_SHADER_H_
#define QPTR_TESTS_SUPPORT_SHADER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tests/support/job.h"

// Makes and inspects SPIR-V for the environment of the executable cases, Vulkan 1.2.
namespace qptr::test {

// Does not validate, so the text may be loose SPIR-V.
absl::StatusOr<Words> Assemble(std::string_view assembly);

// Runs glslang on the source of a compute shader.
absl::StatusOr<Words> CompileGlsl(std::string_view source);

// One instruction on each line, with numeric ids, no indentation and no header.
absl::StatusOr<std::string> Disassemble(std::span<const uint32_t> spirv);

// Of a case's `flags`, only --scalar-block-layout concerns the validator.
absl::Status Validate(std::span<const uint32_t> spirv, std::span<const std::string> flags = {});

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_SHADER_H_
