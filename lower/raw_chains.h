// Works out the storage class of each OpRawAccessChainNV. Internal.

#ifndef QPTR_LOWER_RAW_CHAINS_H_
#define QPTR_LOWER_RAW_CHAINS_H_

#include "lower/lowering.h"
#include "lower/pointer_graph.h"
#include "qptr/id_map.h"

namespace qptr::ir {

// The instruction stays if its result is only loaded or stored through, and its buffer is known.
// Any other is the arithmetic that it stands for, which cannot check bounds.
class RawChains {
 public:
  explicit RawChains(Lowering& lowering) : lowering_(lowering) {}

  void Choose(const PointerGraph& graph);

  // The qptr.declared type of one that stays, or else 0.
  Id DeclaredTypeOf(Id result) const { return declared_.ValueOr(result); }
  void LowerToSteps(const Instruction& instruction);

 private:
  Lowering& lowering_;
  IdMap<Id> declared_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_RAW_CHAINS_H_
