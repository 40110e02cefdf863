// The byte maps and the graph of the HTML report. Both fit any width. Internal.

#ifndef QPTR_REPORT_PICTURES_H_
#define QPTR_REPORT_PICTURES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "report/groups.h"
#include "report/report.h"

namespace qptr::report {

// The bytes of a view, and of one element of each array of structs in it.
std::string DrawByteMap(const Report& report, MemoryId memory, size_t view);

// The first groups, each with arrows to its targets. Empty if none has any.
std::string DrawGraph(const Report& report, const std::vector<Group>& groups);

}  // namespace qptr::report

#endif  // QPTR_REPORT_PICTURES_H_
