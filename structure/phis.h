// Finds a function's phis once, so that blocks without any are not searched for them. Internal.

#ifndef QPTR_STRUCTURE_PHIS_H_
#define QPTR_STRUCTURE_PHIS_H_

#include <cstdint>
#include <span>

#include "qptr/diagnostic.h"
#include "qptr/function_view.h"
#include "structure/tables.h"

namespace qptr::ir::structure {

class Phis {
 public:
  explicit Phis(const FunctionView& function);

  bool empty() const { return empty_; }
  // What a block has after its label, up to its last phi.
  std::span<const Instruction> head(Node block) const {
    return {&function_.module().code[function_.block(block).begin + 1], lengths_[block]};
  }

  // The block with that label, if it branches to `block`, and else kNoNode.
  Node Source(Node block, Id label) const;

  // Whether each names just the blocks that branch to its own. Reports the first that does not.
  bool Check(Reporter& reporter) const;

 private:
  const FunctionView& function_;
  Table<uint32_t> lengths_;  // By block: of its head.
  bool empty_ = true;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_PHIS_H_
