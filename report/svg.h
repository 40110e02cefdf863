// The pictures of the HTML report, and the anchors that they link to. Internal.

#ifndef QPTR_REPORT_SVG_H_
#define QPTR_REPORT_SVG_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "report/report.h"

namespace qptr::report {

// For text and for the values of attributes.
std::string EscapeHtml(std::string_view text);

// Anchors are made of numbers, never of names from the module.
std::string MemoryAnchor(MemoryId memory);
std::string FieldAnchor(MemoryId memory, size_t view, size_t field);
std::string PointerAnchor(size_t pointer);

// The bytes of a view, and of one element of each array of structs in it.
std::string DrawByteMap(const Report& report, MemoryId memory, size_t view);

// The memories that hold or are reached by pointers, and the tagged pointers. Empty if none are.
std::string DrawGraph(const Report& report);

}  // namespace qptr::report

#endif  // QPTR_REPORT_SVG_H_
