// The forms of a report, which docs/reports.md describes.

#ifndef QPTR_REPORT_RENDER_H_
#define QPTR_REPORT_RENDER_H_

#include <string>

#include "report/report.h"

namespace qptr::report {

inline constexpr int kJsonVersion = 1;

std::string RenderText(const Report& report);
std::string RenderJson(const Report& report);
std::string RenderDot(const Report& report);
std::string RenderHtml(const Report& report);

}  // namespace qptr::report

#endif  // QPTR_REPORT_RENDER_H_
