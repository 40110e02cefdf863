// Says which functions and buffers may learn of one another's pointers. Internal.

#ifndef QPTR_ANALYZE_PROGRAMS_H_
#define QPTR_ANALYZE_PROGRAMS_H_

#include "absl/container/flat_hash_set.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/disjoint_sets.h"
#include "qptr/module.h"

namespace qptr::ir {

// The functions that may learn of one another's pointers without lending an entry point any that it
// does not use: all of a library's, those that the only entry point reaches, or else none.
absl::flat_hash_set<Id> FindLoneProgram(const Module& module, const CallGraph& calls);

// Whether constants alone may make an address. A kernel gets all of its addresses from the host.
inline bool MaySpellAddresses(const Module& module) {
  return module.Has(Capability::PhysicalStorageBufferAddresses) && !module.HasFlatPointers();
}

// Whether an instruction may lead its function to what memory holds.
bool MayTouchMemory(const Module& module, const Instruction& instruction);

// Joins each function that may touch memory with its callers, and with the storage buffers that it
// names. Kernels that stay apart see nothing of each other while they run. With one kernel, all are
// joined.
DisjointSets FindPrograms(const Module& module, const CallGraph& calls, const Roots& roots);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PROGRAMS_H_
