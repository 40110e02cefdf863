// Recovers a shape from the accesses to a region of memory.
//
// Accesses whose bytes may overlap form a cluster, and each cluster becomes one field: the type
// of an access that holds all the others, else an array if some are indexed, else its scalars.
// A cluster that has no legal form gets a carrier of words, and its neighbours stay typed.
//
// Every recursive step takes an aggregate apart or enters an array element, so it ends; a budget
// ends it early for types that have no useful size.

#ifndef QPTR_ANALYZE_RECOVERY_H_
#define QPTR_ANALYZE_RECOVERY_H_

#include <cstdint>
#include <vector>

#include "analyze/paths.h"
#include "qptr/layout_rules.h"
#include "qptr/shape.h"

namespace qptr::ir {

// What one access asks of a shape.
struct Demand {
  enum Kind : uint8_t {
    kOptional,  // A vector or matrix that is indexed: the best field, if the others fit it.
    kPlain,
    kExact,  // It needs a node of its own type, as an atomic does.
    kRoom,   // It needs an array to be there, and no scalar in it.
  };

  // Which values the indices are makes no difference.
  bool Equals(const Demand& other) const;

  Site site;
  const Shape* shape = nullptr;
  Kind kind = kPlain;
};

struct RecoveryOptions {
  int64_t size = kEndless;
  // Without carriers, the bytes in dispute get no field.
  bool carriers = true;
};

// Gives a struct, which may be empty.
const Shape& Recover(Shapes& shapes, LayoutRules& rules, std::vector<Demand> demands,
                     const RecoveryOptions& options);

// The shape that every plain access fits: nothing but words.
const Shape& AllWords(Shapes& shapes, const LayoutRules& rules, int64_t size, uint32_t word_size);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RECOVERY_H_
