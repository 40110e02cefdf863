#include "legalize/legalize.h"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "legalize/accesses.h"
#include "legalize/addresses.h"
#include "legalize/atomics.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "legalize/countdowns.h"
#include "legalize/counters.h"
#include "legalize/derivations.h"
#include "legalize/handles.h"
#include "legalize/joined_stores.h"
#include "legalize/models.h"
#include "legalize/narrow.h"
#include "legalize/near_loads.h"
#include "legalize/pass.h"
#include "legalize/promises.h"
#include "legalize/read_only.h"
#include "legalize/realign.h"
#include "legalize/refusals.h"
#include "legalize/runs.h"
#include "legalize/shared_pools.h"
#include "legalize/unread_tags.h"
#include "legalize/unrotate.h"
#include "legalize/warnings.h"
#include "legalize/whole_words.h"
#include "simplify/arguments.h"
#include "simplify/editing.h"
#include "simplify/entry_points.h"
#include "simplify/fold.h"
#include "simplify/handle_loads.h"
#include "simplify/initializers.h"
#include "simplify/promote.h"
#include "simplify/searches.h"
#include "simplify/specialize.h"
#include "simplify/stack.h"
#include "simplify/texels.h"
#include "simplify/undefined.h"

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
  ModelFacts facts(c);
  RefuseStores(c.module, pointers,
               StoresNeedProvenance(c.module, pointers) ? &facts.ForDiagnostics() : nullptr,
               c.reporter);
  return false;
}

bool SplitTexels(PassContext& c) { return SplitTexelPointers(c.module, c.analyses); }

// Values that take the place of memory may make a long derivation out of many short ones.
bool AndCutDerivations(PassContext& c, bool has_changed) {
  if (has_changed && !c.stopped()) CutLongDerivations(c.module);
  return has_changed;
}
bool Promote(PassContext& c) { return AndCutDerivations(c, PromoteLocals(c.module, c.analyses)); }

bool Fold(PassContext& c) {
  return AndCutDerivations(c, MayBeSimplified(c.module, c.analyses) && FoldChoices(c.module));
}

// After a pass that has changed the module, runs those for which it may have made new work.
bool AndThen(PassContext& c, bool has_changed, std::initializer_list<bool (*)(PassContext&)> next) {
  if (!has_changed) return false;
  c.Invalidate();
  for (const auto run : next) c.Run({.name = {}, .summary = {}, .run = run});
  return true;
}

bool RemoveFlow(PassContext& c) {
  if (!c.pointers().roots.any_flows()) return false;
  ModelFacts facts(c);
  if (c.module.HasFlatPointers() && !c.module.Exhausted()) {
    for (Diagnostic& warning : WarnOfAccesses(c.module, c.pointers(), facts.ForDiagnostics()))
      c.out.warnings.push_back(std::move(warning));
  }
  FlowResult result =
      RemovePointerFlow(c.module, c.target, c.pointers(), facts.ForFlow(), c.reporter);
  c.out.forms = std::move(result.forms);
  c.out.statistics.tags += result.tags;
  return true;
}

bool Separate(PassContext& c) {
  const std::span<const Pass> all = LegalizePasses();
  if (SettleModel(c, {std::ranges::find(all, &RemoveFlow, &Pass::run), all.end()})) c.Invalidate();
  return SeparateEntryPoints(c.module, c.analyses);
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
  ReviseDecorations(c.module, c.out.layouts);
  if (!NeedsRewriting(c.module, c.out.layouts)) return false;
  c.analyses.Invalidate();
  RewriteAccesses(c.module, c.out.layouts);
  return true;
}

constexpr Pass kPasses[] = {
    {"initializers", "Store initial pointers only in the entry points that can see them",
     [](PassContext& c) { return StoreInitializersPerEntryPoint(c.module); }},
    {"constants", "Move constants that hold pointers into functions", SinkConstants,
     "initializers"},
    {"views", "Forget the views that an earlier run chose",
     [](PassContext& c) { return ForgetViews(c.module); }},
    {"derivations", "Cut long runs of indices and steps",
     [](PassContext& c) { return CutLongDerivations(c.module); }, "constants,views",
     Pass::kAnyModule},
    {"copies", "Turn copies into loads, stores and loops",
     [](PassContext& c) { return ExpandCopies(c.module, c.pointers()); }, "derivations",
     Pass::kAnyModule},
    {"refusals", "Report calls and stores that the target cannot say", Refuse, "copies",
     Pass::kAnyModule},
    {"texels", "Turn texel pointers that flow into their images and coordinates", SplitTexels,
     "copies"},
    {"promote", "Turn locals that hold pointers, handles or a kernel's 64-bit integers into values",
     [](PassContext& c) { return AndThen(c, Promote(c), {SplitTexels}); }, "texels"},
    {"fold", "Fold constant choices among pointers and handles", Fold, "copies"},
    {"arguments", "Pass small variables that hold pointers or handles by value",
     [](PassContext& c) {
       return AndThen(c, PassContentsByValue(c.module, c.analyses), {Promote, Fold, SplitTexels});
     },
     "copies"},
    {"handle-loads", "Mark the handles that are loaded through pointers that flow",
     [](PassContext& c) { return MarkHandleLoads(c.module, c.analyses); }, "texels"},
    {"specialize", "Copy a function for each pattern of variables that it is called with",
     [](PassContext& c) {
       return AndThen(c, SpecializeFunctions(c.module, c.analyses), {SplitTexels});
     },
     "refusals"},
    {"entry-points", "Give each entry point its own copy of what pointers and handles pass through",
     Separate, "copies"},
    {"shared-pools", "Make one variable of a kernel's Workgroup arrays that one pointer may reach",
     PoolSharedVariables, "entry-points"},
    {"flow", "Replace logical pointers that flow by integers", RemoveFlow,
     "refusals,handle-loads,entry-points"},
    {"undefined", "Drop the writes that have turned out to be to read-only memory",
     [](PassContext& c) { return DropUndefinedWrites(c.module, c.pointers()); }, "flow"},
    {"handles", "Replace handles that move by numbers",
     [](PassContext& c) { return NumberHandles(c.module, c.analyses, c.reporter); }, "undefined"},
    {"stack", "Join the parts of the stack, and of the program-scope buffer",
     [](PassContext& c) {
       const bool has_stack = JoinStackParts(c.module);
       return JoinProgramScopeParts(c.module) || has_stack;
     },
     "handles"},
    {"runs", "Load and store cooperative matrices as words where memory has another type",
     [](PassContext& c) { return RunOverWords(c.module, c.pointers()); }, "flow"},
    {"addresses", "Turn integer arithmetic on addresses into offsets",
     [](PassContext& c) { return RecoverAddressArithmetic(c.module, c.pointers()); }, "flow"},
    {"unread-tags", "Keep only the offsets of a kernel's stored pointers whose tags nothing reads",
     [](PassContext& c) { return DropUnreadTags(c.module, c.analyses); }, "flow"},
    {"whole-words", "Move a kernel's narrow vectors as the words that they fill",
     [](PassContext& c) { return MoveWholeWords(c.module, c.analyses); }, "flow"},
    {"join-stores", "Join a kernel's narrow stores that fill a word",
     [](PassContext& c) { return JoinNarrowStores(c.module, c.analyses); }, "flow"},
    {"near-loads", "Bring a kernel's loads of neighbors into one block",
     [](PassContext& c) { return GatherNearLoads(c.module, c.analyses); }, "flow"},
    {"read-only", "Mark the restrict buffers that a kernel does not write",
     [](PassContext& c) { return MarkReadOnlyBuffers(c.module, c.analyses); }, "flow"},
    {"atomics", "Turn atomics on an invocation's own memory into plain accesses",
     [](PassContext& c) { return RemoveLocalAtomics(c.module, c.pointers()); }, "flow"},
    {"realign", "Make indices count in units of their accesses' alignment",
     [](PassContext& c) { return Realign(c.module, c.pointers()); }, "flow"},
    {"countdowns",
     "End a kernel's loops on indices or counts of rounds, in place of countdowns of bytes",
     [](PassContext& c) { return c.module.HasFlatPointers() && UndoCountdowns(c.module); }, "flow"},
    {"narrow", "Compute a kernel's 64-bit integers in 32 bits where those are enough",
     [](PassContext& c) { return NarrowIntegers(c.module, c.analyses); }, "flow"},
    {"counters", "Keep one of the counters of a kernel's loop that always agree",
     [](PassContext& c) { return MergeCounters(c.module); }, "flow"},
    {"unrotate", "Test a kernel's guarded loop at its start, and drop the guard",
     [](PassContext& c) { return UnrotateLoops(c.module); }, "flow"},
    {"layouts", "Choose each allocation's shape, and report accesses that none serves", PlanLayouts,
     "stack,runs,addresses,atomics,realign", Pass::kAnyModule},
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
    if (pass.run == RemoveFlow && !context.stopped()) before_flow();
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
