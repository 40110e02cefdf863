// Holds what the analysis says of each pointer against what the interpreter sees.

#ifndef QPTR_TESTS_SUPPORT_FACTS_H_
#define QPTR_TESTS_SUPPORT_FACTS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "api/pipeline.h"
#include "interpret/interpreter.h"
#include "interpret/specialize.h"
#include "qptr/module.h"
#include "query/flat_kernel.h"

namespace qptr::test {

class FactChecker {
 public:
  // Lowers a module, prepares it as legalizing does, and analyzes it. The facts must hold at every
  // value, so it is specialized last wherever its IR allows that. A Kernel has the facts that
  // its report gives.
  static absl::StatusOr<std::unique_ptr<FactChecker>> Load(std::string_view module,
                                                           const Options& options,
                                                           const interpret::Specialization& values);

  // Runs the module, with a fill of its own.
  std::optional<interpret::Fault> Run(interpret::Settings settings, interpret::Job& job);

  // Describes the first pointer that they did not allow. It counts only if the run had no fault.
  const std::string& unsound() const { return unsound_; }
  uint64_t pointers_seen() const { return pointers_seen_; }

 private:
  // For a Kernel, `lowered` has been flattened, and `kernel` is what runs.
  explicit FactChecker(std::unique_ptr<Pipeline> lowered,
                       std::unique_ptr<Pipeline> kernel = nullptr, query::FlatKernel flat = {});

  const ir::Origins& FactsOf(ir::Id value) const {
    return provenance_.Of(flat_.values.ValueOr(value, value));
  }
  // A buffer's address is a pointer into each parameter that the launch gives it to.
  bool AllowsArgument(interpret::Sighting pointer, const interpret::Job& job,
                      ir::Words parameters) const;

  bool Allows(const interpret::Sighting& pointer) const;
  bool StandsFor(ir::Id root, ir::Id variable) const;
  std::string Describe(const interpret::Sighting& pointer) const;

  std::unique_ptr<Pipeline> pipeline_;
  std::unique_ptr<Pipeline> kernel_;
  const query::FlatKernel flat_;
  ir::Module& module_;
  const ir::Pointers pointers_;
  const ir::Provenance provenance_;
  std::string unsound_;
  uint64_t pointers_seen_ = 0;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_FACTS_H_
