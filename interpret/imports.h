// The built-in functions that clang leaves as imports under their mangled names. Internal.

#ifndef QPTR_INTERPRET_IMPORTS_H_
#define QPTR_INTERPRET_IMPORTS_H_

#include "interpret/accesses.h"
#include "interpret/program.h"
#include "interpret/variables.h"

namespace qptr::interpret {

// Runs an OpFunctionCall of a function with no body. False if that is none of the built-ins.
bool CallImport(const Operation& call, Accesses& accesses, Variables& variables);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_IMPORTS_H_
