// Lets a pass convert the operands of phis, each at the end of the block that it comes from.

#ifndef QPTR_QPTR_PHI_EDGES_H_
#define QPTR_QPTR_PHI_EDGES_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "qptr/builder.h"

namespace qptr::ir {

class PhiEdges {
 public:
  // Before the pass: `phi` will be emitted again with `result`, and its values converted.
  void Add(const Instruction& phi, Id result) {
    for (uint32_t operand = 0; operand + 1 < phi.count; operand += 2) {
      edges_[phi[operand + 1]].push_back({phi.result, result, operand});
    }
    operands_[result].assign(phi.operands().begin(), phi.operands().end());
  }

  // Before each instruction of the old code. `convert(value, old phi)` emits and gives a value.
  template <typename Convert>
  void Visit(const Instruction& instruction, Convert convert) {
    if (edges_.empty()) return;
    if (instruction.op == Op::Label) block_ = instruction.result;
    if (!StartsBlockEnd(instruction.op)) return;
    auto leaving = edges_.extract(block_);
    if (!leaving) return;
    for (const Edge& edge : leaving.mapped()) {
      Id& value = operands_[edge.result][edge.operand];
      value = convert(value, edge.phi);
    }
  }

  // After the pass: gives the emitted phis their converted values.
  void Patch(Builder& builder) const {
    if (operands_.empty()) return;
    for (Instruction& phi : builder.code) {
      if (phi.op != Op::Phi) continue;
      if (const auto found = operands_.find(phi.result); found != operands_.end()) {
        phi = builder.module().Make(Op::Phi, phi.type, phi.result, found->second, phi.origin);
      }
    }
  }

 private:
  struct Edge {
    Id phi;
    Id result;
    uint32_t operand;
  };

  Id block_ = 0;
  absl::flat_hash_map<Id, std::vector<Edge>> edges_;  // By the block that they leave.
  absl::flat_hash_map<Id, std::vector<Id>> operands_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_PHI_EDGES_H_
