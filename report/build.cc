#include "report/build.h"

#include <optional>

#include "legalize/legalize.h"
#include "report/memories.h"
#include "report/pointers.h"
#include "report/source.h"

namespace qptr::report {

ir::Diagnostics BuildReport(ir::Module& module, const ir::Target& target, std::string_view title,
                            Report& report, const Limits& limits) {
  report = {.title = EscapedLine(title)};
  Source source(module, limits);

  std::optional<PointerFacts> pointers;
  ir::Legalized legalized;
  ir::Diagnostics diagnostics = ir::LegalizeFlow(module, target, legalized,
                                                 [&] { pointers.emplace(module, source, limits); });
  if (!diagnostics.empty()) return diagnostics;

  Memories memories(module, legalized.layouts, source, limits, report);
  memories.Describe(pointers->roots());
  pointers->Describe(legalized, memories, report);
  source.List(report);

  // Only rewriting the accesses shows how many functions they need, and how much the module grows.
  diagnostics = ir::LegalizeAccesses(module, legalized);
  const ir::Statistics& statistics = legalized.statistics;
  report.totals.carriers = statistics.carriers;
  report.totals.tags = statistics.tags;
  report.totals.views = statistics.views;
  report.totals.functions_added = statistics.functions_added;
  return diagnostics;
}

}  // namespace qptr::report
