// SPIR-V assembly in and out. Internal.

#ifndef QPTR_IO_ASSEMBLY_H_
#define QPTR_IO_ASSEMBLY_H_

#include <string>
#include <string_view>

#include "io/environment.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// Numeric ids keep their numbers, and the others go in `module.spellings`. The version is that of
// `target` if there is one, else the oldest that fits and is no older than a "; Version:" comment.
ir::Diagnostics ReadAssembly(std::string_view text, const Environment* target, ir::Module& module);

// Writes assembly with friendly names, which ReadAssembly takes back.
ir::Diagnostics Disassemble(ir::Words words, std::string& text);

}  // namespace qptr

#endif  // QPTR_IO_ASSEMBLY_H_
