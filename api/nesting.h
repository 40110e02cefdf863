// Measures how deep selections and loops nest, in linear time. Internal.

#ifndef QPTR_API_NESTING_H_
#define QPTR_API_NESTING_H_

#include <cstdint>

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// Refuses control flow nested deeper than `limit`. The validator has such a limit too, but looks at
// it only after work that is more than linear in the depth.
ir::Diagnostics CheckNesting(const ir::Module& module, uint32_t limit);

}  // namespace qptr

#endif  // QPTR_API_NESTING_H_
