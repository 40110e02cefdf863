// Finds the indices that are dynamically uniform, as those of push constants must be. Internal.
//
// A value is divergent unless a rule says otherwise, and divergence spreads along each use once.
// A function with any divergent branch has only divergent phis, which spares control dependence.

#ifndef QPTR_ANALYZE_UNIFORMITY_H_
#define QPTR_ANALYZE_UNIFORMITY_H_

#include <vector>

#include "analyze/places.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"

namespace qptr::ir {

// Nothing is computed before it is asked for.
class Uniformity {
 public:
  Uniformity(const Module& module, const CallGraph& calls, const Places& places, const Roots& roots)
      : module_(module), calls_(calls), places_(places), roots_(roots) {}

  // Whether all invocations that run one instance of its definition get the same value.
  bool IsUniform(Id value);

 private:
  bool IsSource(const Instruction& instruction, Id function) const;
  void Solve();

  const Module& module_;
  const CallGraph& calls_;
  const Places& places_;
  const Roots& roots_;
  std::vector<bool> is_divergent_;  // By id.
};

// Whether the input itself wrote this index, in chains of its class that lead straight from the
// variable. It has then taken on the rules for that index.
bool IsInputsOwnIndex(const Module& module, const Term& term);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_UNIFORMITY_H_
