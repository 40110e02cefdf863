#include "report/build.h"

#include "analyze/layouts.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "legalize/derivations.h"
#include "legalize/legalize.h"
#include "report/memories.h"
#include "report/pointers.h"
#include "report/source.h"

namespace qptr::report {

ir::Diagnostics BuildReport(ir::Module& module, const ir::Target& target, std::string_view title,
                            Report& report, const Limits& limits) {
  report = {.title = Printable(title)};
  Source source(module, limits);

  // Pointers are described as legalizing sees them, just before it replaces those that flow.
  if (!module.IsKernel()) ir::SinkPointerConstants(module);
  ir::CutLongDerivations(module);
  const ir::Pointers before_copies(module);
  ir::ExpandCopies(module, before_copies);
  if (module.Exhausted()) return ir::Reporter(module).Finish();
  PointerFacts pointers(module, source, limits);

  ir::Legalized legalized;
  ir::Diagnostics diagnostics = ir::LegalizeFlow(module, target, legalized);
  if (!diagnostics.empty()) return diagnostics;

  Memories memories(module, legalized.layouts, source, limits, report);
  memories.Describe(pointers.roots());
  pointers.Describe(legalized, memories, report);
  source.List(report);

  const ir::Statistics& statistics = legalized.statistics;
  report.totals.carriers = statistics.carriers;
  report.totals.tags = statistics.tags;
  report.totals.views = statistics.views;
  report.totals.functions_added =
      legalized.layouts.calls().functions().size() - before_copies.calls.functions().size();
  return {};
}

}  // namespace qptr::report
