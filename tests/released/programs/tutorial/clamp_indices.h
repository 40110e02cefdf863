// A pass: keeps each index into an array, vector or matrix of a fixed length within its bounds.

#ifndef QPTR_TESTS_RELEASED_PROGRAMS_TUTORIAL_CLAMP_INDICES_H_
#define QPTR_TESTS_RELEASED_PROGRAMS_TUTORIAL_CLAMP_INDICES_H_

#include "api/pipeline.h"

namespace tutorial {

// A hook for a pipeline. An index that is out of bounds names the last element.
qptr::ir::Diagnostics ClampIndices(qptr::Stage stage, qptr::ir::Module& module);

}  // namespace tutorial

#endif  // QPTR_TESTS_RELEASED_PROGRAMS_TUTORIAL_CLAMP_INDICES_H_
