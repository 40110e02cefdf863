// The pieces that all parts of the HTML report are made of. Internal.

#ifndef QPTR_REPORT_MARKUP_H_
#define QPTR_REPORT_MARKUP_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "report/report.h"

namespace qptr::report {

// For text and for the values of attributes.
std::string EscapeHtml(std::string_view text);

// Anchors are made of numbers, never of names from the module.
std::string MemoryAnchor(MemoryId memory);
std::string FieldAnchor(MemoryId memory, size_t view, size_t field);
std::string PointerAnchor(size_t pointer);
std::string GroupAnchor(size_t group);
std::string LineAnchor(Line line);

// These take plain text.
std::string Link(std::string_view anchor, std::string_view text);
std::string Chip(std::string_view style, std::string_view text, std::string_view tip = "");
std::string Dim(std::string_view text);

// How long a list is, and how much of it is in sight.
struct Folding {
  size_t shown = 0;
  size_t listed = 0;
  size_t total = 0;  // With what the report has no room for, if that is more.
};
// The first items, and the others behind a "11 more" that opens. `item(index)` gives HTML.
std::string Fold(const Folding& folding, absl::FunctionRef<std::string(size_t)> item);

}  // namespace qptr::report

#endif  // QPTR_REPORT_MARKUP_H_
