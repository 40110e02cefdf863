// Finds ranges as `Ranges` does, but only of the values asked about and those they depend on.
// Internal.
//
// So that a slice stays small, it ends at a bool, and where an integer of less than 64 bits crosses
// a call. Those may be anything.

#ifndef QPTR_ANALYZE_RANGE_SLICES_H_
#define QPTR_ANALYZE_RANGE_SLICES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/integer_range.h"
#include "analyze/program_flow.h"
#include "analyze/range_analysis.h"
#include "analyze/value_flow.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs code in which only calls name functions. The facts hold, and may be asked for, until the
// code changes.
class RangeSlices {
 public:
  // Follows plain locals only in the functions that hold one of `positions`, which are in order.
  RangeSlices(const Module& module, std::span<const uint32_t> positions);

  // Where the instruction `module.code[position]` runs, which the value's definition must dominate.
  IntegerRange At(Id value, uint32_t position);
  // Wherever the value is used. Null if no slice has held it yet.
  const IntegerRange* Solved(Id value) const;

  // Where the value is defined. A global has no function.
  FlowSite HomeOf(Id value) const;

 private:
  struct Value {
    IntegerRange range;
    bool is_open = true;  // The range may yet grow.
  };

  bool IsOfLocal(Id value) const;
  // Reading another value ends the reference.
  const IntegerRange& Read(Id value);
  void Add(Id value);
  IntegerRange Evaluate(Id value);
  IntegerRange JoinOverEdges(const Instruction& phi, const FlowSite& site);
  IntegerRange JoinOverPassings(Id value);
  void Settle();
  bool Grow();
  bool Shrink();

  const ProgramFlow program_;
  const ValueFlow flow_;
  const RangeAnalysis analysis_;
  std::vector<const Passing*> passings_;  // Those that are followed, by their targets.
  IdMap<Value> values_;
  std::vector<Id> open_;  // Each after those that it reads, but for cycles.
  int depth_ = 0;         // Of the evaluations under way.
  bool has_read_open_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RANGE_SLICES_H_
