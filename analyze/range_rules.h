// The transfer functions of known bits and ranges. Internal.
//
// An empty operand gives an empty result. An operation with no rule, or one whose result may be
// undefined, gives any number.

#ifndef QPTR_ANALYZE_RANGE_RULES_H_
#define QPTR_ANALYZE_RANGE_RULES_H_

#include <cstdint>

#include "analyze/integer_range.h"
#include "qptr/op.h"

namespace qptr::ir {

// The result has `width` bits.
IntegerRange UnaryRange(Op op, uint32_t width, const IntegerRange& a);
IntegerRange BinaryRange(Op op, uint32_t width, const IntegerRange& a, const IntegerRange& b);

// The comparison of integers that holds when `op` does not, and the one that holds of the operands
// in the other order. OpNop if `op` is none.
Op NegatedComparison(Op op);
Op SwappedComparison(Op op);
inline bool ComparesIntegers(Op op) { return NegatedComparison(op) != Op::Nop; }

// Those of `a` for which the comparison holds with some of `b`.
IntegerRange RangeWhere(const IntegerRange& a, Op comparison, const IntegerRange& b);
// `a` if the comparison holds, and else `b`: a minimum or a maximum.
IntegerRange ChosenRange(const IntegerRange& a, Op comparison, const IntegerRange& b);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RANGE_RULES_H_
