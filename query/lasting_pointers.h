// What one run of a module with flat pointers leaves in memory for later ones.

#ifndef QPTR_QUERY_LASTING_POINTERS_H_
#define QPTR_QUERY_LASTING_POINTERS_H_

#include <vector>

#include "analyze/provenance.h"
#include "qptr/module.h"
#include "query/flat_kernel.h"
#include "query/variables.h"

namespace qptr::query {

// Each is a list of variables.
struct LastingPointers {
  std::vector<ir::Id> left;     // A pointer into these may be stored outside a local,
  std::vector<ir::Id> told;     // and into these in memory of the host's.
  std::vector<ir::Id> keepers;  // These are of program scope, and may hold one into an argument.
};

LastingPointers FindLastingPointers(const ir::Module& flat_module, const FlatKernel& flat,
                                    const ir::Provenance& provenance, const Variables& variables);

}  // namespace qptr::query

#endif  // QPTR_QUERY_LASTING_POINTERS_H_
