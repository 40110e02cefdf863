// The bytes that a push constant block may take. Internal.
//
// A pipeline gives each stage one range of push constants, and every member that the stage uses has
// to lie in it. All that is known of the range is that the declared members suit it.

#ifndef QPTR_ANALYZE_PUSH_RANGE_H_
#define QPTR_ANALYZE_PUSH_RANGE_H_

#include <cstdint>
#include <vector>

#include "analyze/paths.h"
#include "qptr/shape.h"

namespace qptr::ir {

struct PushRange {
  bool Holds(const Shape& view) const;

  int64_t begin = 0;  // Both are multiples of 4.
  int64_t end = 0;    // kEndless if a specialization constant decides it.
};

// `declared` may be null. `size` is the allocation's.
PushRange PushRangeOf(const Shape* declared, int64_t size);

// The places in the range that a rebuilt block should serve for an access. One that is divergent
// asks for each of a few places alone, since an array is of no use to it.
std::vector<Site> SitesWithin(PushRange range, Site site, const Shape& shape, bool is_divergent);

// A struct of words that fills the range.
const Shape& WordsOf(PushRange range, Shapes& shapes);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PUSH_RANGE_H_
