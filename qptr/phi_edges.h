// Lets a pass convert the operands of phis, each at the end of the block that it comes from.

#ifndef QPTR_QPTR_PHI_EDGES_H_
#define QPTR_QPTR_PHI_EDGES_H_

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"

namespace qptr::ir {

class PhiEdges {
 public:
  // Before the pass: `phi` will be emitted again with `result`, and its values converted.
  void Add(const Instruction& phi, Id result) {
    const auto first = static_cast<uint32_t>(operands_.size());
    for (uint32_t operand = 0; operand + 1 < phi.count; operand += 2) {
      edges_[phi[operand + 1]].push_back({phi.result, first + operand});
    }
    first_operand_[result] = first;
    operands_.insert(operands_.end(), phi.operands().begin(), phi.operands().end());
  }

  // Before each instruction of the old code. `convert(value, old phi)` emits and gives a value.
  template <typename Convert>
  void Visit(const Instruction& instruction, Convert convert) {
    if (edges_.empty()) return;
    if (instruction.op == Op::Label) block_ = instruction.result;
    if (!StartsBlockEnd(instruction.op) || !edges_.contains(block_)) return;
    for (const Edge& edge : std::exchange(edges_[block_], {})) {
      operands_[edge.operand] = convert(operands_[edge.operand], edge.phi);
    }
  }

  // After the pass: gives the emitted phis their converted values.
  void Patch(Builder& builder) const {
    if (operands_.empty()) return;
    for (Instruction& phi : builder.code) {
      if (phi.op != Op::Phi) continue;
      if (const uint32_t* first = first_operand_.Find(phi.result)) {
        phi = builder.module().Make(Op::Phi, phi.type, phi.result,
                                    Words(operands_).subspan(*first, phi.count), phi.origin);
      }
    }
  }

 private:
  struct Edge {
    Id phi;
    uint32_t operand;  // In `operands_`.
  };

  Id block_ = 0;
  IdMap<absl::InlinedVector<Edge, 2>> edges_;  // By the block that they leave.
  IdMap<uint32_t> first_operand_;              // By the new phi.
  std::vector<Id> operands_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_PHI_EDGES_H_
