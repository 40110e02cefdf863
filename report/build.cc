#include "report/build.h"

#include <optional>
#include <utility>
#include <vector>

#include "legalize/legalize.h"
#include "query/flat_kernel.h"
#include "report/memories.h"
#include "report/pointers.h"
#include "report/source.h"

namespace qptr::report {
namespace {

// What is left of the program-scope variables of a converted Kernel.
std::vector<ir::Instruction> FindProgramScope(const ir::Module& module, const Source& source) {
  std::vector<ir::Instruction> offsets;
  for (const ir::Instruction& global : module.globals) {
    if (global.op == ir::Op::QOffset && source.Origin(global).op == ir::Op::Variable)
      offsets.push_back(global);
  }
  return offsets;
}

ir::Diagnostics AddProvenance(ir::Module& kernel, const std::vector<ir::Id>& pointers,
                              Source& source, Memories& memories, const Limits& limits,
                              Report& report) {
  query::FlatKernel flat;
  if (ir::Diagnostics faults = query::FlattenKernel(kernel, flat); !faults.empty()) return faults;
  source.SetStandIns(flat.roots);
  PointerFacts facts(kernel, source, limits);
  if (!facts.is_solved()) {
    return {{.problem = ir::Problem::kLimit,
             .message = "following the pointers is past the limit on growth",
             .hint = "raise the limit with --max-growth"}};
  }
  facts.AddRoots(pointers, flat, memories, report);
  memories.PlaceKernelAccesses(flat, facts.provenance());
  return {};
}

}  // namespace

ir::Diagnostics BuildReport(ir::Module& module, const ir::Target& target, std::string_view title,
                            Report& report, const Limits& limits, ir::Diagnostics* warnings) {
  report = {.title = EscapedLine(title), .is_kernel = module.HasPhysicalPointers()};
  Source source(module, limits);

  const std::vector<ir::Instruction> program_scope = FindProgramScope(module, source);
  std::optional<PointerFacts> pointers;
  ir::Legalized legalized;
  ir::Diagnostics diagnostics = ir::LegalizeFlow(module, target, legalized, [&] {
    source.FindCopies();
    pointers.emplace(module, source, limits);
  });
  if (!diagnostics.empty()) return diagnostics;

  Memories memories(module, legalized.layouts, source, limits, report);
  memories.Describe(pointers->roots());
  memories.NameProgramScope(program_scope);
  pointers->Describe(legalized, memories, report);

  // Only rewriting the accesses shows how many functions they need, and how much the module grows.
  diagnostics = ir::LegalizeAccesses(module, legalized);
  const ir::Statistics& statistics = legalized.statistics;
  report.totals.carriers = statistics.carriers;
  report.totals.tags = statistics.tags;
  report.totals.views = statistics.views;
  report.totals.functions_added = statistics.functions_added;

  if (diagnostics.empty() && module.HasPhysicalPointers()) {
    ir::Diagnostics doubts =
        AddProvenance(module, pointers->ids(), source, memories, limits, report);
    if (warnings != nullptr) *warnings = std::move(doubts);
  }
  source.List(report);
  return diagnostics;
}

}  // namespace qptr::report
