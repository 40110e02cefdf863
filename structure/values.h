// How values get to their uses once a function's blocks are pieces. Internal.
//
// Where the new pieces only pass control on, phis are divided among them. A piece that tests
// something adds paths to the graph that no invocation takes. Phis for those could be as many as
// the values times the pieces, so such values go through a variable each, at the cost of one store
// for each definition and one load for each block that uses them. A pointer is derived again
// instead, so that it still leads straight to its variable.

#ifndef QPTR_STRUCTURE_VALUES_H_
#define QPTR_STRUCTURE_VALUES_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "qptr/builder.h"
#include "qptr/dominators.h"
#include "qptr/function_view.h"
#include "qptr/shape.h"
#include "structure/pieces.h"

namespace qptr::ir::structure {

class Values {
 public:
  // `labels` has one for each piece.
  Values(const FunctionView& function, std::span<const Piece> pieces, std::span<const Id> labels,
         Builder& builder, Shapes& shapes);

  // Emits what a piece has between its label and its ending.
  void EmitCode(Node piece);
  // The instruction of an old block, with the values that are at hand there.
  Instruction InBlock(Node block, const Instruction& instruction);

  Id NewVariable(Id type);
  // They belong at the start of the function.
  const std::vector<Instruction>& variables() const { return variables_; }

 private:
  void KeepFarValues();
  Id Fetch(Node block, Id value, uint32_t derivations);
  void PlanPhis(Node piece);
  bool FindForwarders(Node piece, std::vector<Node>& forwarders) const;
  void DividePhi(const Instruction& phi, Node piece, std::span<const Node> forwarders);
  Instruction Load(Id result, Id variable, const Instruction& value);
  Id NewValueLike(Id value);
  Id AtHand(Node block, Id value) const;
  void EmitStoreOf(Id value);

  const FunctionView& function_;
  const std::span<const Piece> pieces_;
  const std::span<const Id> labels_;
  Builder& builder_;
  Module& module_;
  Shapes& shapes_;
  const Graph graph_;
  const DominatorTree dominators_;
  std::vector<Node> homes_;  // By old block: the piece with its code, or kNoNode.

  std::vector<Instruction> variables_;
  absl::flat_hash_map<Id, Id> variable_of_;               // By value.
  absl::flat_hash_map<std::pair<Node, Id>, Id> reloads_;  // By old block and value.
  // By piece: its phis or their loads, the other values that it fetches, and its last stores.
  struct Additions {
    std::vector<Instruction> phis, loads;
    std::vector<std::pair<Id, Id>> stores;  // Each a variable and a value.
  };
  std::vector<Additions> additions_;
  // For the phi that is being planned: the value that leaves each old block, and each piece.
  std::vector<Id> from_block_, from_piece_;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_VALUES_H_
