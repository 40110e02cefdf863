// Which memory each instruction uses. Only lowering knows the sizes, as a matrix's layout flows.

#ifndef QPTR_QUERY_ACCESSES_H_
#define QPTR_QUERY_ACCESSES_H_

#include "absl/container/inlined_vector.h"
#include "api/analysis.h"
#include "qptr/module.h"
#include "qptr/shape.h"
#include "query/listing.h"

namespace qptr::query {

using Accesses = absl::InlinedVector<analysis::Access, 2>;

// Up to the end of the last scalar. Nothing if that is not fixed.
analysis::Size ExtentOf(const ir::Shape& shape);

// Of a lowered instruction. A call has none. A pointer may be the result of a qptr.typed.
Accesses AccessesOf(const ir::Module& lowered, ir::Shapes& shapes, const ir::Instruction& at);

// Gives the listing's instructions theirs, from the lowered instructions with the same origins.
void AddAccesses(const ir::Module& lowered, Listing& listing);

}  // namespace qptr::query

#endif  // QPTR_QUERY_ACCESSES_H_
