// Keeps other types off halves that are only for storage, whose bits no instruction gives.
// Internal.

#ifndef QPTR_ANALYZE_HALVES_H_
#define QPTR_ANALYZE_HALVES_H_

#include "analyze/paths.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Whether some scalar of `wanted` that is no such half would be made from one of `root`, or into
// it.
bool ConvertsHalves(const Module& module, const Shape& root, const Site& site, const Shape& wanted);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_HALVES_H_
