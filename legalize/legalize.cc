#include "legalize/legalize.h"

#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "analyze/provenance.h"
#include "legalize/accesses.h"
#include "legalize/addresses.h"
#include "legalize/atomics.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "legalize/derivations.h"
#include "legalize/local_size.h"
#include "legalize/realign.h"
#include "legalize/refusals.h"

namespace qptr::ir {
namespace {

// Adds the time until its end to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& seconds) : seconds_(seconds) {}
  ~Stopwatch() { seconds_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  double& seconds_;
  Clock::time_point start_ = Clock::now();
};

void CountCarriers(const Shape& shape, absl::flat_hash_set<const Shape*>& seen, uint32_t& count) {
  if (!shape.has_carrier || !seen.insert(&shape).second) return;
  if (shape.carrier) ++count;
  if (shape.element != nullptr) CountCarriers(*shape.element, seen, count);
  for (const Field& field : shape.fields) CountCarriers(*field.shape, seen, count);
}

// Says whether the module changed.
bool RemoveFlow(Module& module, const Pointers& pointers, Reporter& reporter, Legalized& out) {
  std::optional<Provenance> provenance;
  if (pointers.roots.any_flows()) {
    const Stopwatch stopwatch(out.statistics.analyze_seconds);
    provenance.emplace(module, pointers.calls, pointers.roots);
  }
  RefuseStores(module, pointers, provenance ? &*provenance : nullptr, reporter);
  if (!provenance) return false;
  FlowResult result = RemovePointerFlow(module, pointers, *provenance, reporter);
  out.forms = std::move(result.forms);
  out.statistics.tags = result.tags;
  return true;
}

}  // namespace

Diagnostics LegalizeFlow(Module& module, const Target& target, Legalized& out,
                         absl::FunctionRef<void()> before_flow) {
  Statistics& statistics = out.statistics;
  Reporter reporter(module);
  std::unique_ptr<Pointers> pointers;
  const auto refresh = [&](bool changed) {
    if (!changed || module.Exhausted()) return;
    const Stopwatch stopwatch(statistics.analyze_seconds);
    pointers.reset();  // First, so that the new facts take the memory of the old.
    pointers = std::make_unique<Pointers>(module);
  };
  const bool is_loose = !module.HasPhysicalPointers();
  SupplyLocalSize(module, target);
  if (is_loose) SinkPointerConstants(module);
  CutLongDerivations(module);
  if (module.Exhausted()) return reporter.Finish();
  refresh(true);
  const size_t functions = pointers->calls.functions().size();
  if (!module.TargetsKernel()) RefuseRecursion(pointers->order, reporter);
  // A pass that exhausts the module leaves it unfinished, so none may follow.
  const auto run = [&](bool (*pass)(Module&, const Pointers&)) {
    if (!module.Exhausted()) refresh(pass(module, *pointers));
  };
  run(ExpandCopies);
  if (module.Exhausted()) return reporter.Finish();
  before_flow();
  if (is_loose) {
    refresh(RemoveFlow(module, *pointers, reporter, out));
    run(RecoverAddressArithmetic);
    run(RemoveLocalAtomics);
    run(Realign);
  }
  statistics.functions_added =
      static_cast<uint32_t>(pointers->calls.functions().size() - functions);
  if (module.Exhausted()) return reporter.Finish();
  {
    const Stopwatch stopwatch(statistics.analyze_seconds);
    out.layouts.Analyze(module, target, std::move(pointers));
  }
  RefuseAccesses(module, out.layouts, reporter);
  absl::flat_hash_set<const Shape*> seen;
  for (const Allocation& allocation : out.layouts.allocations()) {
    statistics.views += static_cast<uint32_t>(allocation.views.size() - 1);
    for (const Shape* view : allocation.views) CountCarriers(*view, seen, statistics.carriers);
  }
  return reporter.Finish();
}

Diagnostics LegalizeAccesses(Module& module, Legalized& out) {
  if (NeedsRewriting(module, out.layouts)) {
    const size_t functions = out.layouts.calls().functions().size();
    RewriteAccesses(module, out.layouts);
    out.statistics.functions_added += out.layouts.calls().functions().size() - functions;
  }
  return Reporter(module).Finish();
}

Diagnostics Legalize(Module& module, const Target& target, Legalized& out) {
  Diagnostics diagnostics = LegalizeFlow(module, target, out);
  return diagnostics.empty() ? LegalizeAccesses(module, out) : diagnostics;
}

}  // namespace qptr::ir
