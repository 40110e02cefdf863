// Says what the stages that run an instruction demand of it. Internal.

#ifndef QPTR_ANALYZE_STAGES_H_
#define QPTR_ANALYZE_STAGES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "qptr/call_graph.h"
#include "qptr/module.h"

namespace qptr::ir {

// Instructions are named by their positions in the code. Nothing is computed before it is asked
// for.
class Stages {
 public:
  Stages(const Module& module, const CallGraph::Order& order) : module_(module), order_(order) {}

  // Whether it runs in a stage whose invocations have their Output variables in common.
  bool SharesOutputs(uint32_t position) { return (TraitsAt(position) & kSharesOutputs) != 0; }
  // Whether it runs in helper invocations, and its result may then do more than be stored, which
  // has no effect there. An atomic cannot give such a result.
  bool MattersInHelpers(uint32_t position);

 private:
  static constexpr uint8_t kSharesOutputs = 1, kHasHelpers = 2;

  uint8_t TraitsAt(uint32_t position);
  void FindTraits();
  void FindValuesThatMatter();

  const Module& module_;
  const CallGraph::Order& order_;
  std::vector<std::pair<uint32_t, uint8_t>> traits_;  // From each function's position on.
  std::vector<bool> matters_;                         // By id.
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_STAGES_H_
