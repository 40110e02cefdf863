// Internal: the objects that both halves of the C API use.

#ifndef QPTR_API_QPTR_C_OBJECTS_H_
#define QPTR_API_QPTR_C_OBJECTS_H_

#include "api/qptr.h"

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct qptr_options {
  qptr::Options value;
};

struct qptr_diagnostic {
  qptr::Diagnostic value;
};

// NOLINTEND(readability-identifier-naming)

#endif  // QPTR_API_QPTR_C_OBJECTS_H_
