// Writes a function anew from its pieces. Internal.

#ifndef QPTR_STRUCTURE_EMIT_H_
#define QPTR_STRUCTURE_EMIT_H_

#include <span>

#include "qptr/function_view.h"
#include "structure/output.h"
#include "structure/phis.h"
#include "structure/pieces.h"

namespace qptr::ir::structure {

// What the blocks without a piece define loses its definition and its annotations.
void EmitFunction(const FunctionView& function, const Phis& phis, std::span<const Piece> pieces,
                  Output& output);

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_EMIT_H_
