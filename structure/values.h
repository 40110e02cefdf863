// How values get to their uses once a function's blocks are pieces. Internal.
//
// Where the new pieces only pass control on, phis are divided among them. A piece that tests
// something adds paths to the graph that no invocation takes. Phis for those could be as many as
// the values times the pieces, so such values go through a variable each, at the cost of one store
// for each definition and one load for each block that uses them. A pointer is derived again
// instead, so that it still leads straight to its variable.

#ifndef QPTR_STRUCTURE_VALUES_H_
#define QPTR_STRUCTURE_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "structure/banks.h"
#include "structure/forward_dominators.h"
#include "structure/output.h"
#include "structure/phis.h"
#include "structure/pieces.h"
#include "structure/tables.h"

namespace qptr::ir::structure {

class Values {
 public:
  // `labels` has one for each piece.
  Values(const FunctionView& function, const Phis& phis, std::span<const Piece> pieces,
         std::span<const Id> labels, Output& output);

  bool IsKept(Node block) const { return homes_[block] != kNoNode; }
  bool keeps_all_blocks() const { return keeps_all_blocks_; }
  // At most how many instructions the values add to the function.
  size_t additions() const {
    return 2 * variables_.size() + made_.size() + planned_stores_.size() / 2;
  }

  // Whether a piece has the code of its old block as it was.
  bool LeavesAlone(Node piece) const {
    return additions_[piece] == Additions() && StoresOf(pieces_[piece].block).empty();
  }
  // What a piece has between its label and its ending, without an old block and with one.
  void EmitPhis(Node piece);
  void EmitCode(Node piece);
  // The instruction of an old block, with the values that are at hand there.
  Instruction InBlock(Node block, const Instruction& instruction);

  Id NewVariable(Id type);
  // They belong at the start of the function.
  const std::vector<Instruction>& variables() const { return variables_; }

 private:
  // Of a piece: its phis or their loads, and the other values that it fetches.
  struct Additions {
    uint32_t phis = kNoNode, loads = kNoNode;
    bool stores_results = false;  // Some value of its block is far from a use.

    bool operator==(const Additions&) const = default;
  };

  void KeepFarValues();
  void NoteDefinitions();
  Output::Definition* DefinitionOf(Id value) const;
  bool IsFar(const ForwardDominators& dominators, Node block, Id value) const;
  Id Fetch(const ForwardDominators& dominators, Node block, Id value, uint32_t derivations);
  void PlanPhis(Node piece);
  bool MayShare(Id type) const;
  Id SharedVariable(uint32_t bank, uint32_t place, Id type);
  Nodes StoresOf(Node block) const;
  bool FindForwarders(Node piece, List<Node>& forwarders) const;
  void DividePhi(const Instruction& phi, Node piece, std::span<const Node> forwarders);
  Instruction Load(Id result, Id variable, const Instruction& value);
  Id NewValueLike(Id value);
  Id AtHand(Node block, Id value) const;
  void EmitStoreOf(Id value);

  const FunctionView& function_;
  const Phis& phis_;
  const std::span<const Piece> pieces_;
  const std::span<const Id> labels_;
  Output& output_;
  Builder& builder_;
  Module& module_;
  Table<Node> homes_;  // By old block: the piece with its code, or kNoNode.
  bool keeps_all_blocks_ = true;
  Lists sources_;  // By piece, if there are phis: those that lead to it.

  std::vector<Instruction> variables_;
  // By old block, if any value is far, and then by value. Small maps keep neighbours close.
  std::vector<absl::flat_hash_map<Id, Id>> reloads_;
  Table<Additions> additions_;  // By piece.
  LinkedLists<Instruction> made_;
  // By old block: the variable and the value of each store that it ends with.
  std::vector<Edge> planned_stores_;
  Lists stores_;
  Banks banks_;
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, Id>, Id> shared_variables_;
  // For the phi that is being planned: the value that leaves each old block, and each piece.
  Table<Id> from_block_, from_piece_;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_VALUES_H_
