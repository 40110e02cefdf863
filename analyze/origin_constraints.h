// Says for each instruction how the facts of its result follow from those of its operands.
// Internal.
//
// An instruction with no rule of its own gets the most general one: its result may be computed
// from every operand and, unless it depends on nothing else, may be any number.

#ifndef QPTR_ANALYZE_ORIGIN_CONSTRAINTS_H_
#define QPTR_ANALYZE_ORIGIN_CONSTRAINTS_H_

#include "analyze/origin_arithmetic.h"
#include "analyze/origin_graph.h"
#include "analyze/origin_memory.h"
#include "analyze/origin_values.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

MaskedValues AddConstraints(const Module& module, const CallGraph& calls, const Roots& roots,
                            Shapes& shapes, OriginGraph& graph, OriginMemory& memory,
                            OriginValues& values);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_CONSTRAINTS_H_
