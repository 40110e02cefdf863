// Sums up the leaves that an access may meet, where no one path leads to it. Internal.

#ifndef QPTR_ANALYZE_LEAVES_IN_RANGE_H_
#define QPTR_ANALYZE_LEAVES_IN_RANGE_H_

#include <cstdint>

#include "analyze/paths.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Sizes in bytes.
struct LeavesInRange {
  // The access, cut into aligned units of this size, has each unit inside one leaf or in padding.
  uint32_t unit = 8;
  uint32_t largest = 0;
  uint32_t largest_without_atomics = 0;
};

LeavesInRange FindLeavesInRange(const Shape& view, const Site& site, const Shape& wanted);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_LEAVES_IN_RANGE_H_
