// Turns SPIR-V assembly into the words that spirv-as would make of it. Internal.
//
// SPIRV-Tools' assembler takes longer than all the stages together, and does not tell which number
// it gave a name. So ids are numbered here, and plain instructions are encoded from the grammar.
// SPIRV-Tools gets the others one at a time, and words every error.

#ifndef QPTR_IO_ASSEMBLER_H_
#define QPTR_IO_ASSEMBLER_H_

#include <string_view>

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// Fills `module.input`, with a header of the newest version, and `module.spellings`. An id that is
// written as a decimal number keeps it, and names take the lowest free numbers.
ir::Diagnostics Assemble(std::string_view text, ir::Module& module);

}  // namespace qptr

#endif  // QPTR_IO_ASSEMBLER_H_
