// Where values are passed on unchanged: by phis, calls, returns and plain local variables.

#ifndef QPTR_ANALYZE_VALUE_FLOW_H_
#define QPTR_ANALYZE_VALUE_FLOW_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analyze/program_flow.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// One way in which `to` gets its value. A function's id stands for its result.
struct Passing {
  Id from = 0;    // Zero: from something that the module does not show.
  Id to = 0;      // Zero: to such a thing.
  FlowSite site;  // Where `from` is read. For a phi that is an edge.
  bool may_close_cycle = false;
};

// A local variable is plain if it is only loaded and stored whole, with one type. Each load then
// gets a stored value or a merge of several, as if the variable had been turned into phis. Merges
// have ids from the module's bound on.
class ValueFlow {
 public:
  enum Locals : bool { kLeaveLocals, kFollowLocals };
  enum Phis : bool { kLeavePhis, kFollowPhis };

  explicit ValueFlow(const ProgramFlow& program, Locals locals = kFollowLocals);
  // Follows the locals of some functions only, and may leave the phis to its client.
  ValueFlow(const ProgramFlow& program, absl::FunctionRef<Locals(const FunctionView&)> locals_of,
            Phis phis);

  const ProgramFlow& program() const { return program_; }
  Id bound() const { return first_merge_ + merges_.size(); }
  bool IsMerge(Id value) const { return value >= first_merge_ && value < bound(); }
  // OpNop for a merge, whose id the module may since have given to something else.
  Instruction Def(Id value) const { return program_.module().Def(IsMerge(value) ? 0 : value); }
  Id TypeOf(Id value) const;
  // In `module.code`, of a value's definition. Zero for a global.
  uint32_t PositionOf(Id value) const;

  std::span<const Passing> passings() const { return passings_; }
  // Adds one that the analysis knows of, between ids below the bound.
  void Add(const Passing& passing) { passings_.push_back(passing); }

  // Whether the passings say all that becomes of the instruction's operands and result.
  bool Covers(const Instruction& instruction) const;
  // The value or merge that a load of a plain local repeats. Any other value is its own.
  Id SourceOf(Id value) const { return sources_.ValueOr(value, value); }

 private:
  friend class LocalFollower;

  struct Merge {
    Id type = 0;
    uint32_t position = 0;
  };

  void AddFunction(const FunctionView& function, Locals locals);
  void AddCall(const Instruction& call, const FlowSite& site);
  // What changes its type on the way is not followed.
  void AddAcrossCall(Id from, Id to, const FlowSite& site);

  const ProgramFlow& program_;
  const Phis phis_;
  const Id first_merge_;
  std::vector<Merge> merges_;
  std::vector<uint32_t> positions_;
  std::vector<bool> is_plain_local_;
  std::vector<uint32_t> variable_numbers_;  // For LocalFollower, which leaves them zero.
  IdMap<Id> sources_;
  std::vector<Passing> passings_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_VALUE_FLOW_H_
