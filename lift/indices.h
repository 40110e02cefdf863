// Gives the indices of a chain. Internal.

#ifndef QPTR_LIFT_INDICES_H_
#define QPTR_LIFT_INDICES_H_

#include "analyze/paths.h"
#include "qptr/builder.h"

namespace qptr::ir {

// Appends the index of each step of a direct path.
inline void AppendIndices(Builder& builder, const Path& path, Operands& indices) {
  for (const PathStep& step : path.steps) {
    indices.push_back(step.term_count == 0 ? builder.Index(step.constant)
                                           : path.terms[step.first_term].index);
  }
}

}  // namespace qptr::ir

#endif  // QPTR_LIFT_INDICES_H_
