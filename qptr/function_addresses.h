// The numbers that stand for functions where a pointer to one is a value. Internal.

#ifndef QPTR_QPTR_FUNCTION_ADDRESSES_H_
#define QPTR_QPTR_FUNCTION_ADDRESSES_H_

#include <cstdint>

#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// By OpConstantFunctionPointerINTEL. They are small, aligned and not null, and follow the order of
// the globals, so they outlast the IR's text.
IdMap<uint32_t> FunctionAddresses(const Module& module);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_FUNCTION_ADDRESSES_H_
