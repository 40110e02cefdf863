// Checks that each value of the input is defined on every way to its uses. Internal.
//
// The validator sees only the output, where a pointer is made again at each access. A pointer that
// breaks this rule would there have other indices, and be valid.

#ifndef QPTR_IO_DOMINANCE_H_
#define QPTR_IO_DOMINANCE_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

ir::Diagnostics CheckDominance(const ir::Module& module);

}  // namespace qptr

#endif  // QPTR_IO_DOMINANCE_H_
