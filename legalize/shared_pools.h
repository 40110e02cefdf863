// Makes one variable of a converted Kernel's like Workgroup arrays that one pointer may reach.
//
// A scan or a stencil swaps pointers to two such arrays. In one variable each pointer is an index,
// where every access would have been a switch.

#ifndef QPTR_LEGALIZE_SHARED_POOLS_H_
#define QPTR_LEGALIZE_SHARED_POOLS_H_

#include "legalize/pass.h"

namespace qptr::ir {

// Needs what `entry-points` leaves, so that no kernel gets another's memory. Leaves code that
// checks bounds alone. Says whether the module changed.
bool PoolSharedVariables(PassContext& context);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_SHARED_POOLS_H_
