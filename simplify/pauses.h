// Finds what a function still needs after each place where it is left and entered again. Internal.

#ifndef QPTR_SIMPLIFY_PAUSES_H_
#define QPTR_SIMPLIFY_PAUSES_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "qptr/function_view.h"
#include "qptr/module.h"

namespace qptr::ir {

struct Crossings {
  // By pause, in the order of the code: the values and variables that are live across it. Only the
  // loads and stores that name a variable itself count for it.
  std::vector<std::vector<Id>> live;
  absl::flat_hash_map<Id, Id> types;  // Of each of those. A variable has that of its accesses.
  // The pointers that are not kept, but derived again at each use.
  absl::flat_hash_set<Id> rederived;
};

// Counts its work as growth, and gives too little once the module is exhausted.
Crossings FindCrossings(Module& module, FunctionRange function,
                        absl::FunctionRef<bool(const Instruction&)> is_pause);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_PAUSES_H_
