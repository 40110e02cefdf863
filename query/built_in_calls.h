// The built-in functions that clang leaves as imports are no calls of other modules.

#ifndef QPTR_QUERY_BUILT_IN_CALLS_H_
#define QPTR_QUERY_BUILT_IN_CALLS_H_

#include "qptr/module.h"

namespace qptr::query {

// Puts in each one's place the instruction that it stands for, with the same result and origin.
void ReplaceBuiltInCalls(ir::Module& lowered);

}  // namespace qptr::query

#endif  // QPTR_QUERY_BUILT_IN_CALLS_H_
