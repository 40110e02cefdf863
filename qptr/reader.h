// Reads a SPIR-V binary into a module.

#ifndef QPTR_QPTR_READER_H_
#define QPTR_QPTR_READER_H_

#include <optional>

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/structure.h"

namespace qptr::ir {

// Fills a new module, whose limits and pointer model are set, from words of either byte order.
// On success the module keeps the rules that structure.h lists, and has no decoration groups.
Diagnostics ReadSpirv(Words words, Module& module);
// The same for words that are in `module.input` already.
Diagnostics ReadOwnInput(Module& module);

namespace internal {

// Fills the module from the instructions that follow the header in `module.input`.
std::optional<Fault> ReadInput(Module& module, Dialect dialect);

}  // namespace internal
}  // namespace qptr::ir

#endif  // QPTR_QPTR_READER_H_
