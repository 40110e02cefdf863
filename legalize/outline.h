// Generates a function that reaches the same memory as its caller. Internal.

#ifndef QPTR_LEGALIZE_OUTLINE_H_
#define QPTR_LEGALIZE_OUTLINE_H_

#include "analyze/layouts.h"
#include "qptr/function_builder.h"

namespace qptr::ir {

class Outline : public FunctionBuilder {
 public:
  using FunctionBuilder::FunctionBuilder;

  // As `Pass`, but only the pointer's base is passed as one. The layouts, if they have been
  // analyzed, learn of the new parameter.
  Id PassPointer(const Place& place, Layouts* layouts = nullptr);
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_OUTLINE_H_
