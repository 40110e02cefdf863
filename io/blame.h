// Says whose fault a complaint of the validator's is. Internal.

#ifndef QPTR_IO_BLAME_H_
#define QPTR_IO_BLAME_H_

#include <string_view>

#include "qptr/module.h"

namespace qptr {

// Whether the complaint about an instruction of the lifted `module` is about something that qptr
// made or chose, rather than passed on from the input.
bool IsOwnFault(const ir::Module& module, const ir::Instruction& at, std::string_view complaint);

}  // namespace qptr

#endif  // QPTR_IO_BLAME_H_
