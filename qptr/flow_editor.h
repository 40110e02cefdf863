// Lets a pass split blocks and edges as it writes the code anew, and keeps phis and merges right.

#ifndef QPTR_QPTR_FLOW_EDITOR_H_
#define QPTR_QPTR_FLOW_EDITOR_H_

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "qptr/builder.h"
#include "qptr/module.h"

namespace qptr::ir {

// The pass gives the builder the old labels, phis, merges and terminators as they are, and calls
// `Finish` before it commits. That takes linear time, however many edits there were.
class FlowEditor {
 public:
  explicit FlowEditor(Builder& builder) : builder_(builder), module_(builder.module()) {}

  // The label of the block that the builder is writing.
  Id block();

  // Starts another piece of the old block that is being written, after the pass has ended the piece
  // before. The pieces must form whole constructs that lead to the last one, which gets the rest of
  // the old block. Phis in a piece name the pieces that they come from.
  void StartPiece(Id label);
  // Ends the present piece with a branch to the next, and gives that one's label.
  Id SplitBlock();

  // Puts a block with `code` between two old blocks, and gives its label. An edge of a switch or a
  // loop may have no place for one in structured code. Its function then loses all its merge
  // instructions, and needs the structurizer.
  Id SplitEdge(Id from, Id to, std::span<const Instruction> code = {});

  void Finish();

 private:
  using Code = std::span<const Instruction>;

  // An old block, with all its pieces.
  struct Repair {
    Id last = 0;     // The piece that has the terminator.
    Id body = 0;     // In a loop's header: the piece that follows the merge instruction.
    Id latch = 0;    // In a loop of one block: the new continue target, which is also the last.
    Id nowhere = 0;  // The merge block of a header's choice between two ways into its loop.
  };
  struct EdgeBlock {
    Id label = 0;
    std::vector<Instruction> code;
  };

  bool IsOldLabel(const Instruction& instruction) const;
  std::vector<Code> OldBlocks(Code function) const;
  void FinishFunction(Code function);
  bool KeepsStructure(Code block) const;
  void Plan(Code block, bool structured);
  void Write(Code block, bool structured);
  void WritePhi(const Instruction& phi, Id old_label, bool is_in_piece);
  void WriteWithSampledImages(const Instruction& instruction);
  void WriteTerminator(const Instruction& terminator, Id old_label);
  void WriteLabel(Id label);
  void BranchToNew(Id label);

  Builder& builder_;
  Module& module_;
  size_t scanned_ = 0;  // How much of the builder's code `block_` reflects.
  Id block_ = 0;
  absl::flat_hash_set<Id> pieces_;
  absl::flat_hash_map<std::pair<Id, Id>, EdgeBlock> edge_blocks_;
  absl::flat_hash_map<Id, Repair> repairs_;
  absl::flat_hash_map<Id, Id> sampled_image_homes_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_FLOW_EDITOR_H_
