// Gives specialization constants their values before a run.

#ifndef QPTR_INTERPRET_SPECIALIZE_H_
#define QPTR_INTERPRET_SPECIALIZE_H_

#include <cstdint>
#include <map>
#include <string>

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::interpret {

// By SpecId, as text, since only the module knows which are integers, floats and bools.
using Specialization = std::map<uint32_t, std::string>;

// Makes these values the defaults. As in Vulkan, an id that the module lacks is ignored. The module
// may be lowered or not; if not, its layouts are those of a module written with these values. A
// lowered one with nominal offsets is refused.
ir::Diagnostics Specialize(ir::Module& module, const Specialization& values);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_SPECIALIZE_H_
