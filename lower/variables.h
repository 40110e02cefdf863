// Lowers variables and heap buffers to allocations. Internal.

#ifndef QPTR_LOWER_VARIABLES_H_
#define QPTR_LOWER_VARIABLES_H_

#include "lower/chains.h"
#include "lower/pointer_types.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/shape.h"

namespace qptr::ir {

// The state that all parts of lowering share.
struct Lowering {
  Lowering(Module& module, Interface interface)
      : module(module),
        interface(interface),
        reporter(module),
        types(module, interface),
        shapes(module),
        builder(module),
        chains(builder, shapes, types, reporter) {}

  Module& module;
  Interface interface;
  Reporter reporter;
  PointerTypes types;
  Shapes shapes;
  Builder builder;
  Chains chains;
};

// Takes OpVariable, OpUntypedVariableKHR or OpBufferPointerEXT.
void LowerVariable(Lowering& lowering, const Instruction& variable, bool is_global);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_VARIABLES_H_
