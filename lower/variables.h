// Lowers variables and heap buffers to allocations. Internal.

#ifndef QPTR_LOWER_VARIABLES_H_
#define QPTR_LOWER_VARIABLES_H_

#include "lower/lowering.h"
#include "lower/pointer_types.h"
#include "qptr/module.h"

namespace qptr::ir {

// Each takes an OpVariable, OpUntypedVariableKHR or OpBufferPointerEXT that is not yet lowered.

// Zero if it has none.
Id DataTypeOf(const Module& module, const PointerTypes& types, Id variable);
Id InitializerOf(const Instruction& variable);
// The class that it declares, which its pointer type need not have.
StorageClass ClassOfVariable(const Module& module, const PointerTypes& types, Id variable);
// Whether it is in Function, Private or Workgroup memory.
bool IsLocalVariable(const Module& module, const PointerTypes& types, Id variable);
// Whether it is, and nothing else depends on its type.
bool HasOwnType(const Module& module, const PointerTypes& types, Id variable);

void LowerVariable(Lowering& lowering, const Instruction& variable, bool is_global);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_VARIABLES_H_
