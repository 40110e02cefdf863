// Reads and removes the NonSemantic.ClspvReflection instructions of a module, lowered or not.

#ifndef QPTR_IO_REFLECTION_H_
#define QPTR_IO_REFLECTION_H_

#include "api/reflection.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// Empty if the module has none. Program-scope data that is split over instructions is joined.
Reflection ReadReflection(const ir::Module& module);

// Refuses program-scope data that is split, since other hosts would take one piece for all of it.
ir::Diagnostics CheckReflectionFits(const ir::Module& module);

// Also removes the strings, constants, types and extension that nothing else uses. Refuses a module
// in which something else uses the reflection itself.
ir::Diagnostics StripReflection(ir::Module& module);

}  // namespace qptr

#endif  // QPTR_IO_REFLECTION_H_
