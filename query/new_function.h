// Adds a function that takes and gives nothing, at the end of a builder's code.

#ifndef QPTR_QUERY_NEW_FUNCTION_H_
#define QPTR_QUERY_NEW_FUNCTION_H_

#include "qptr/builder.h"

namespace qptr::query {

inline ir::Id BeginFunction(ir::Builder& builder) {
  const ir::Id nothing = builder.Void();
  const ir::Id function = builder.Emit(ir::Op::Function, nothing,
                                       {0, builder.Global(ir::Op::TypeFunction, 0, {nothing})});
  builder.EmitAs(builder.module().NewId(), ir::Op::Label, 0, {});
  return function;
}

// Commits the code too.
inline void EndFunction(ir::Builder& builder) {
  builder.Emit(ir::Op::Return, 0, {});
  builder.Emit(ir::Op::FunctionEnd, 0, {});
  builder.Commit();
}

}  // namespace qptr::query

#endif  // QPTR_QUERY_NEW_FUNCTION_H_
