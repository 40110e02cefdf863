// Finds the stride that a front end means when it counts in bytes. Internal.

#ifndef QPTR_QPTR_SCALED_INDEX_H_
#define QPTR_QPTR_SCALED_INDEX_H_

#include <cstdint>

#include "qptr/module.h"

namespace qptr::ir {

struct ScaledIndex {
  Id index;
  uint32_t stride;
};

// Moves a constant factor of the index into the stride, if the product cannot wrap.
ScaledIndex TakeOutFactor(const Module& module, ScaledIndex step);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_SCALED_INDEX_H_
