#include "tests/support/shader.h"

#include <unistd.h>

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "spirv-tools/libspirv.hpp"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::test {
namespace {

spv_target_env EnvironmentOf(std::span<const std::string> flags) {
  spv_target_env environment = SPV_ENV_VULKAN_1_2;
  for (std::string_view flag : flags) {
    if (absl::ConsumePrefix(&flag, "--target-env=")) {
      spvParseTargetEnv(std::string(flag).c_str(), &environment);
    }
  }
  return environment;
}

// SPIRV-Tools, with its messages kept for the error.
class Tools : public spvtools::SpirvTools {
 public:
  explicit Tools(spv_target_env environment) : SpirvTools(environment) {
    SetMessageConsumer([this](spv_message_level_t, const char*, const spv_position_t& position,
                              const char* message) {
      line_ = position.line + 1;
      messages_ += message;
    });
  }

  absl::Status Error() const { return absl::InvalidArgumentError(messages_); }
  absl::Status ErrorWithLine() const {
    return absl::InvalidArgumentError(absl::StrCat("line ", line_, ": ", messages_));
  }

 private:
  size_t line_ = 0;
  std::string messages_;
};

absl::StatusOr<Words> RunGlslang(std::string_view source, std::vector<std::string> command) {
  const absl::StatusOr<std::filesystem::path> glslang = Runfile(QPTR_GLSLANG);
  if (!glslang.ok()) return glslang.status();
  const ScratchFile input;
  const ScratchFile output;
  const ScratchFile log;
  if (absl::Status status = WriteFile(input.path(), source); !status.ok()) return status;
  command.insert(command.begin(), {glslang->string(), "--target-env", "vulkan1.2"});
  command.insert(command.end(), {input.path(), "-o", output.path()});
  const absl::StatusOr<pid_t> process =
      Spawn(command, {{log.descriptor(), STDOUT_FILENO}, {log.descriptor(), STDERR_FILENO}});
  if (!process.ok()) return process.status();
  if (const absl::Status end = Wait(*process); !end.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("glslang: ", end.message(), "\n", ReadFile(log.path()).value_or("")));
  }
  const absl::StatusOr<std::string> bytes = ReadFile(output.path());
  if (!bytes.ok()) return bytes.status();
  return WordsOf(*bytes);
}

}  // namespace

absl::StatusOr<Words> Assemble(std::string_view assembly, std::span<const std::string> flags) {
  Tools tools(EnvironmentOf(flags));
  Words spirv;
  if (!tools.Assemble(std::string(assembly), &spirv)) return tools.ErrorWithLine();
  return spirv;
}

absl::StatusOr<Words> CompileGlsl(std::string_view source) {
  return RunGlslang(source, {"-S", "comp"});
}

absl::StatusOr<Words> CompileHlsl(std::string_view source, const std::string& stage) {
  return RunGlslang(source, {"-D", "-Od", "-e", "main", "-S", stage});
}

absl::StatusOr<std::string> Disassemble(std::span<const uint32_t> spirv) {
  Tools tools(SPV_ENV_UNIVERSAL_1_6);
  std::string text;
  if (!tools.Disassemble(spirv.data(), spirv.size(), &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER)) {
    return tools.Error();
  }
  return text;
}

absl::Status Validate(std::span<const uint32_t> spirv, std::span<const std::string> flags) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(absl::c_linear_search(flags, "--scalar-block-layout"));
  Tools tools(EnvironmentOf(flags));
  return tools.Validate(spirv.data(), spirv.size(), options) ? absl::OkStatus() : tools.Error();
}

}  // namespace qptr::test
