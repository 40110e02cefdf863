// Erases pointer types.
//
// Takes a module as the reader gives it. Leaves one in which every pointer is a quasi-pointer,
// chains are byte offsets, variables are sized allocations, and each access carries its layout.
// Declared types stay beside the pointers only where something outside the module can see them.

#ifndef QPTR_LOWER_LOWER_H_
#define QPTR_LOWER_LOWER_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"
#include "qptr/shape.h"

namespace qptr::ir {

// `shapes`, if given, is left with those that lowering worked out. They hold for as long as no type
// is decorated anew.
Diagnostics Lower(Module& module, Interface interface, Shapes* shapes = nullptr);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_LOWER_H_
