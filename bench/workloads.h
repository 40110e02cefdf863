// What the benchmarks run on a module: qptr, and its baseline.

#ifndef QPTR_BENCH_WORKLOADS_H_
#define QPTR_BENCH_WORKLOADS_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "api/qptr.h"

namespace qptr::bench {

enum class Tool : uint8_t {
  kOptimizer,  // spvtools::Optimizer, with no passes.
  kParser,     // spvBinaryParse, with no callbacks.
  kKeep,       // qptr, with each --interface.
  kRecover,
};

inline constexpr Tool kTools[] = {Tool::kOptimizer, Tool::kParser, Tool::kKeep, Tool::kRecover};

std::string_view ToolName(Tool tool);

// Runs one tool on modules for one target, without validation. What can be shared between modules
// is set up once, here.
class Workload {
 public:
  // qptr takes from `options` what the tool and the target leave open.
  static std::unique_ptr<Workload> Create(Tool tool, const Target& target, Options options = {});
  // For the generated modules. No reflection in a module could hold the largest Kernel's globals.
  static std::unique_ptr<Workload> ForShapes(Tool tool);
  virtual ~Workload() = default;

  // Leaves `output` empty for the parser.
  virtual absl::Status Run(std::span<const uint32_t> input, std::vector<uint32_t>& output) = 0;
};

absl::Status WriteModule(const std::filesystem::path& path, std::span<const uint32_t> words);

}  // namespace qptr::bench

#endif  // QPTR_BENCH_WORKLOADS_H_
