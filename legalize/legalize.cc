#include "legalize/legalize.h"

#include <span>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "legalize/accesses.h"
#include "legalize/addresses.h"
#include "legalize/atomics.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "legalize/derivations.h"
#include "legalize/pass.h"
#include "legalize/realign.h"
#include "legalize/refusals.h"

namespace qptr::ir {
namespace {

using LayoutState = PassContext::LayoutState;

bool SinkConstants(PassContext& c) {
  // Each constant or initializer that moves leaves the globals or adds to the code.
  const auto sizes = [&] { return std::pair(c.module.globals.size(), c.module.code.size()); };
  const auto before = sizes();
  SinkPointerConstants(c.module);
  return sizes() != before;
}

bool Refuse(PassContext& c) {
  const Pointers& pointers = c.pointers();
  if (!c.module.TargetsKernel()) RefuseRecursion(pointers.order, c.reporter);
  if (c.module.HasPhysicalPointers()) return false;
  RefuseStores(c.module, pointers, pointers.roots.any_flows() ? &c.analyses.provenance() : nullptr,
               c.reporter);
  return false;
}

bool RemoveFlow(PassContext& c) {
  if (!c.pointers().roots.any_flows()) return false;
  FlowResult result =
      RemovePointerFlow(c.module, c.pointers(), c.analyses.provenance(), c.reporter);
  c.out.forms = std::move(result.forms);
  c.out.statistics.tags += result.tags;
  return true;
}

void CountCarriers(const Shape& shape, absl::flat_hash_set<const Shape*>& seen, uint32_t& count) {
  if (!shape.has_carrier || !seen.insert(&shape).second) return;
  if (shape.carrier) ++count;
  if (shape.element != nullptr) CountCarriers(*shape.element, seen, count);
  for (const Field& field : shape.fields) CountCarriers(*field.shape, seen, count);
}

bool PlanLayouts(PassContext& c) {
  if (c.layout_state != LayoutState::kUnknown) return false;
  Layouts& layouts = c.out.layouts;
  c.analyses.FindLayouts(c.target, layouts);
  c.layout_state = LayoutState::kPlanned;
  RefuseAccesses(c.module, layouts, c.reporter);

  Statistics& statistics = c.out.statistics;
  statistics.views = statistics.carriers = 0;
  absl::flat_hash_set<const Shape*> seen;
  for (const Allocation& allocation : layouts.allocations()) {
    statistics.views += static_cast<uint32_t>(allocation.views.size() - 1);
    for (const Shape* view : allocation.views) CountCarriers(*view, seen, statistics.carriers);
  }
  return false;
}

bool CarryOutPlans(PassContext& c) {
  if (c.failed() || c.layout_state != LayoutState::kPlanned) return false;
  c.layout_state = LayoutState::kCarriedOut;
  if (!NeedsRewriting(c.module, c.out.layouts)) return false;
  c.analyses.Invalidate();
  RewriteAccesses(c.module, c.out.layouts);
  return true;
}

constexpr Pass kPasses[] = {
    {"constants", "Move constants that hold pointers into functions", SinkConstants},
    {"derivations", "Cut long runs of indices and steps",
     [](PassContext& c) { return CutLongDerivations(c.module); }, "constants", Pass::kAnyModule},
    {"copies", "Turn copies into loads, stores and loops",
     [](PassContext& c) { return ExpandCopies(c.module, c.pointers()); }, "derivations",
     Pass::kAnyModule},
    {"refusals", "Report calls and stores that the target cannot say", Refuse, "copies",
     Pass::kAnyModule},
    {"flow", "Replace logical pointers that flow by integers", RemoveFlow, "refusals"},
    {"addresses", "Turn integer arithmetic on addresses into offsets",
     [](PassContext& c) { return RecoverAddressArithmetic(c.module, c.pointers()); }, "flow"},
    {"atomics", "Turn atomics on an invocation's own memory into plain accesses",
     [](PassContext& c) { return RemoveLocalAtomics(c.module, c.pointers()); }, "flow"},
    {"realign", "Make indices count in units of their accesses' alignment",
     [](PassContext& c) { return Realign(c.module, c.pointers()); }, "flow"},
    {"layouts", "Choose each allocation's shape, and report accesses that none serves", PlanLayouts,
     "addresses,atomics,realign", Pass::kAnyModule},
    {"accesses", "Rewrite each access to lie on a node of its shape", CarryOutPlans, "layouts",
     Pass::kAnyModule},
};

}  // namespace

std::span<const Pass> LegalizePasses() { return kPasses; }

Diagnostics LegalizeFlow(Module& module, const Target& target, Legalized& out,
                         absl::FunctionRef<void()> before_flow) {
  PassContext context(module, target, out);
  for (const Pass& pass : kPasses) {
    if (pass.run == CarryOutPlans) break;
    if (pass.run == Refuse && !context.stopped()) before_flow();
    context.Run(pass);
  }
  return context.Finish();
}

Diagnostics LegalizeAccesses(Module& module, Legalized& out) {
  const Target unused;  // The plans are made.
  PassContext context(module, unused, out);
  context.layout_state = LayoutState::kPlanned;
  CarryOutPlans(context);
  return context.Finish();
}

Diagnostics Legalize(Module& module, const Target& target, Legalized& out) {
  PassContext context(module, target, out);
  for (const Pass& pass : kPasses) context.Run(pass);
  return context.Finish();
}

}  // namespace qptr::ir
