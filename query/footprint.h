// The bytes that a function may read and write, with all that it calls.

#ifndef QPTR_QUERY_FOOTPRINT_H_
#define QPTR_QUERY_FOOTPRINT_H_

#include "api/analysis.h"
#include "qptr/instruction.h"
#include "query/listing.h"
#include "query/pointer_facts.h"
#include "query/variables.h"

namespace qptr::query {

analysis::Footprint FindFootprint(const Listing& listing, const Variables& variables,
                                  const PointerFacts& facts, ir::Id function);

}  // namespace qptr::query

#endif  // QPTR_QUERY_FOOTPRINT_H_
