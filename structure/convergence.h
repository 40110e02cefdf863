// Which other invocations a piece of code needs to run together with. Internal.

#ifndef QPTR_STRUCTURE_CONVERGENCE_H_
#define QPTR_STRUCTURE_CONVERGENCE_H_

#include <cstdint>
#include <span>

#include "qptr/id_map.h"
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

  // The most that any of the instructions needs, or any function that they call.
  Convergence Of(std::span<const Instruction> code) const;

 private:
  Convergence Of(const Instruction& instruction) const;

  const Module& module_;
  IdMap<Convergence> functions_;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_CONVERGENCE_H_
