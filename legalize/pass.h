// Internal: what a pass in a list is, and how one is run.

#ifndef QPTR_LEGALIZE_PASS_H_
#define QPTR_LEGALIZE_PASS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "analyze/analyses.h"
#include "legalize/legalize.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

class PassContext;

// A line in a list of passes. It takes a lowered module and leaves one that verifies.
struct Pass {
  enum Scope : uint8_t { kLoosePointers, kAnyModule, kKernelToShader };

  std::string_view name;
  std::string_view summary;
  bool (*run)(PassContext&);  // Says whether it changed anything that an analysis describes.
  // The earlier passes whose results it counts on, between commas. Running it by name runs those
  // first, and what they need.
  std::string_view needs = {};
  Scope scope = kLoosePointers;  // On other modules it is skipped.
};

// What the passes over one module share.
class PassContext {
 public:
  // How far `out.layouts` describes the module as it is.
  enum class LayoutState : uint8_t { kUnknown, kPlanned, kCarriedOut };

  PassContext(Module& module, const Target& target, Legalized& out);

  // Runs a pass, unless `stopped()`. Says whether it changed the module.
  bool Run(const Pass& pass);
  // Drops the facts about a module that has changed. `Run` does that after a pass.
  void Invalidate();

  // For a pass after whose errors no other may run. Says whether there were none.
  bool StopOn(Diagnostics errors);
  // A pass that exhausts the module leaves it unfinished, so none may follow that either.
  bool stopped() const { return !fatal_.empty() || module.Exhausted(); }
  bool failed() const { return stopped() || reporter.failed(); }
  // Gives the errors so far, and brings the statistics up to date.
  Diagnostics Finish();

  const Pointers& pointers() { return analyses.pointers(); }

  Module& module;
  const Target& target;
  Legalized& out;
  Analyses analyses;
  Reporter reporter;  // For refusals. Later passes still run, so that one run reports them all.
  LayoutState layout_state = LayoutState::kUnknown;

 private:
  bool IsInScope(const Pass& pass) const;

  Diagnostics fatal_;
  size_t functions_;  // That the statistics account for.
  double earlier_seconds_;
};

// The passes of `Legalize`, in order.
std::span<const Pass> LegalizePasses();

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_PASS_H_
