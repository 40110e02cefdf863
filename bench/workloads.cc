#include "bench/workloads.h"

#include <utility>

#include "bench/shapes.h"
#include "spirv-tools/libspirv.hpp"
#include "spirv-tools/optimizer.hpp"
#include "tests/support/files.h"
#include "tests/support/words.h"

namespace qptr::bench {
namespace {

class OptimizerWorkload : public Workload {
 public:
  explicit OptimizerWorkload(spv_target_env environment) : optimizer_(environment) {
    optimizer_.SetMessageConsumer([](auto&&...) {});
    options_.set_run_validator(false);
  }

  absl::Status Run(std::span<const uint32_t> input, std::vector<uint32_t>& output) override {
    if (optimizer_.Run(input.data(), input.size(), &output, options_)) return absl::OkStatus();
    return absl::InvalidArgumentError("the optimizer cannot load the module");
  }

 private:
  spvtools::Optimizer optimizer_;
  spvtools::OptimizerOptions options_;
};

class ParserWorkload : public Workload {
 public:
  explicit ParserWorkload(spv_target_env environment) : context_(environment) {}

  absl::Status Run(std::span<const uint32_t> input, std::vector<uint32_t>& /*output*/) override {
    const spv_result_t result = spvBinaryParse(context_.CContext(), nullptr, input.data(),
                                               input.size(), nullptr, nullptr, nullptr);
    if (result == SPV_SUCCESS) return absl::OkStatus();
    return absl::InvalidArgumentError("spvBinaryParse cannot read the module");
  }

 private:
  spvtools::Context context_;
};

class QptrWorkload : public Workload {
 public:
  explicit QptrWorkload(Options options) : options_(std::move(options)) {}

  absl::Status Run(std::span<const uint32_t> input, std::vector<uint32_t>& output) override {
    Result result = Legalize(input, options_);
    if (!result.ok()) return absl::InvalidArgumentError(result.diagnostics.front().message);
    output = std::move(result.words);
    return absl::OkStatus();
  }

 private:
  Options options_;
};

spv_target_env ToolsEnvironment(const Target& target) {
  spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;
  if (!target.environment.empty()) spvParseTargetEnv(target.environment.c_str(), &environment);
  return environment;
}

}  // namespace

std::string_view ToolName(Tool tool) {
  constexpr std::string_view kNames[] = {"optimizer", "parser", "keep", "recover"};
  return kNames[static_cast<size_t>(tool)];
}

std::unique_ptr<Workload> Workload::Create(Tool tool, const Target& target, Options options) {
  if (tool == Tool::kOptimizer) {
    return std::make_unique<OptimizerWorkload>(ToolsEnvironment(target));
  }
  if (tool == Tool::kParser) return std::make_unique<ParserWorkload>(ToolsEnvironment(target));
  options.interface = tool == Tool::kKeep ? Interface::kKeep : Interface::kRecover;
  options.target = target;
  options.validate = false;
  return std::make_unique<QptrWorkload>(std::move(options));
}

std::unique_ptr<Workload> Workload::ForShapes(Tool tool) {
  return Create(tool, {.environment = kShapeEnvironment}, {.strip_reflection = true});
}

absl::Status WriteModule(const std::filesystem::path& path, std::span<const uint32_t> words) {
  return test::WriteFile(path, test::BytesOf(words));
}

}  // namespace qptr::bench
