// The decorations of a block's members that may be said of its variable instead.

#ifndef QPTR_QPTR_QUALIFIERS_H_
#define QPTR_QPTR_QUALIFIERS_H_

#include <cstdint>

#include "qptr/module.h"

namespace qptr::ir {

using Qualifiers = uint8_t;  // A set.

// Empty for any other decoration.
Qualifiers QualifiersOf(Decoration decoration);

// What may be said of a struct, given what any of its members has and what all have.
Qualifiers QualifiersOfWhole(Qualifiers of_any, Qualifiers of_all);

// Gives `variable` the qualifiers of its block, for when it gets another type.
void HoistQualifiers(Module& module, Qualifiers qualifiers, Id variable);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_QUALIFIERS_H_
