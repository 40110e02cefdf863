// Which other invocations a piece of code needs to run together with. Internal.

#ifndef QPTR_STRUCTURE_CONVERGENCE_H_
#define QPTR_STRUCTURE_CONVERGENCE_H_

#include <cstdint>
#include <vector>

#include "qptr/module.h"

namespace qptr::ir::structure {

enum class Convergence : uint8_t {
  kNone,
  kQuad,      // Derivatives, and instructions whose effects are not known.
  kSubgroup,  // Group operations, which may also be run by just some invocations.
  kBarrier,   // A workgroup's barrier, which all of them must reach.
};

class ConvergenceTable {
 public:
  explicit ConvergenceTable(const Module& module);

  // The most that any instruction between two places in the code needs, or any function that they
  // call.
  Convergence Of(uint32_t begin, uint32_t end) const {
    return sites_.empty() ? Convergence::kNone : Search(begin, end);
  }

 private:
  struct Site {
    uint32_t at = 0;
    Convergence need = Convergence::kNone;
  };

  Convergence Search(uint32_t begin, uint32_t end) const;

  std::vector<Site> sites_;  // The instructions that need any, in order.
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_CONVERGENCE_H_
