// The short way to the view of a buffer whose accesses agree. Internal.

#ifndef QPTR_ANALYZE_PLAIN_BUFFERS_H_
#define QPTR_ANALYZE_PLAIN_BUFFERS_H_

#include "analyze/layouts.h"

namespace qptr::ir {

// Most of a kernel's buffers are one record of numbers and vectors, or an array of such records,
// and each access takes one member whole. Gives the view that `PlanViews` would recover for such a
// buffer, on which no access needs a plan, and null for any other allocation.
const Shape* FindPlainView(const Module& module, Layouts& layouts, const Allocation& allocation);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PLAIN_BUFFERS_H_
