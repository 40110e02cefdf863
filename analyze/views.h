// Chooses the views of an allocation whose declared type does not serve as it is. Internal.

#ifndef QPTR_ANALYZE_VIEWS_H_
#define QPTR_ANALYZE_VIEWS_H_

#include <vector>

#include "analyze/layouts.h"

namespace qptr::ir {

// Fills in `allocation.views`, and adds a plan for each access that needs one.
void PlanViews(const Module& module, Layouts& layouts, Allocation& allocation,
               std::vector<Plan>& plans);

// Whether `view` holds an address, which has no null constant, where nothing else can initialize.
inline bool LacksNullValue(const Allocation& allocation, const Shape& view) {
  return view.has_pointer && allocation.is_initialized &&
         allocation.root.storage == StorageClass::Workgroup;
}

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_VIEWS_H_
