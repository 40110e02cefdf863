// Runs the analyses on a module and writes down what they found.

#ifndef QPTR_REPORT_BUILD_H_
#define QPTR_REPORT_BUILD_H_

#include <string_view>

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"
#include "report/report.h"

namespace qptr::report {

// Takes a lowered module and leaves it of no more use. Refuses what legalizing would refuse. If a
// Kernel has no provenance, its report goes without, and `warnings` gets the reason.
ir::Diagnostics BuildReport(ir::Module& module, const ir::Target& target, std::string_view title,
                            Report& report, const Limits& limits = {},
                            ir::Diagnostics* warnings = nullptr);

}  // namespace qptr::report

#endif  // QPTR_REPORT_BUILD_H_
