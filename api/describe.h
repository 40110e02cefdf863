// Gathers all that a module tells its host. Internal.

#ifndef QPTR_API_DESCRIBE_H_
#define QPTR_API_DESCRIBE_H_

#include "api/reflection.h"
#include "qptr/module.h"

namespace qptr {

// The kernels' reflection, and the table of traps.
Reflection DescribeModule(const ir::Module& module);

}  // namespace qptr

#endif  // QPTR_API_DESCRIBE_H_
