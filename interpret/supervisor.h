// Holds a run to its limits, and keeps the fault that ends it. Internal.

#ifndef QPTR_INTERPRET_SUPERVISOR_H_
#define QPTR_INTERPRET_SUPERVISOR_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpret/interpreter.h"

namespace qptr::interpret {

class Supervisor {
 public:
  Supervisor(const ir::Module& module, const Settings& settings)
      : reporter_(module),
        step_limit_(settings.steps),
        memory_limit_(std::min(settings.memory, Settings::kMaxMemory)) {}

  // Only the first fault counts. It is reported at the instruction that last began.
  void Fail(Fault::Kind kind, std::string message, std::string hint = "") {
    if (fault_) return;
    reporter_.Error(kind == Fault::kLimit ? ir::Problem::kLimit : ir::Problem::kMalformed, current_,
                    std::move(message), std::move(hint));
    fault_ = Fault{kind, std::move(reporter_.Finish().front())};
  }

  // Each is false once the run has ended.
  bool Begin(const ir::Instruction& instruction) {
    current_ = instruction;
    return Spend(1 + instruction.count / 8);
  }
  bool Spend(uint64_t steps) {
    steps_ += steps;
    if (!fault_ && steps_ > step_limit_) {
      Fail(Fault::kLimit, absl::StrCat("the run is past the limit of ", step_limit_, " steps"),
           "raise the limit with --max-steps");
    }
    return !fault_;
  }
  bool Reserve(uint64_t count, uint64_t size = 1) {
    memory_ += std::min(count, memory_limit_ + 1) * size;
    if (!fault_ && memory_ > memory_limit_) {
      Fail(Fault::kLimit, absl::StrCat("the run is past the limit of ", memory_limit_, " bytes"),
           "raise the limit with --max-memory");
    }
    return !fault_;
  }
  // For room that is used again and again: reserves what `now` units take beyond `peak`.
  bool Grow(size_t& peak, size_t now, size_t unit) {
    const size_t before = std::exchange(peak, std::max(peak, now));
    return Reserve(peak - before, unit);
  }

  std::string Name(ir::Id id) { return reporter_.Name(id); }
  const std::optional<Fault>& fault() const { return fault_; }

 private:
  ir::Reporter reporter_;
  ir::Instruction current_;
  std::optional<Fault> fault_;
  const uint64_t step_limit_;
  const uint64_t memory_limit_;
  uint64_t steps_ = 0;
  uint64_t memory_ = 0;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_SUPERVISOR_H_
