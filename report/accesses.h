// Describes one access, and chooses those that explain a field. Internal.

#ifndef QPTR_REPORT_ACCESSES_H_
#define QPTR_REPORT_ACCESSES_H_

#include <cstddef>

#include "analyze/layouts.h"
#include "report/report.h"
#include "report/source.h"

namespace qptr::report {

// An access as it lies in the view that serves it.
struct Fit {
  const ir::Shape& view;
  const ir::Site& site;
  const ir::Shape& shape;
  const ir::Path& path;
};

Access::Kind KindOf(const ir::Access& access);
// `allocation` is null behind an address.
Cost CostOf(const ir::Access& access, const ir::Plan* plan, const ir::Allocation* allocation,
            const Fit& fit);

// Fills the lists of accesses of all fields, within the limits.
class AccessLists {
 public:
  AccessLists(Source& source, const Limits& limits)
      : source_(source), limits_(limits), room_(limits) {}

  void Add(Access access, const ir::Instruction& instruction, Field& field);

 private:
  Source& source_;
  const Limits& limits_;
  Room room_;
  size_t total_ = 0;
};

// Puts first the two accesses that best show why a carrier has no type, if there are such.
void SingleOutConflict(Field& carrier);

}  // namespace qptr::report

#endif  // QPTR_REPORT_ACCESSES_H_
