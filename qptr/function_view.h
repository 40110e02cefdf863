// One function of the flat code, seen as blocks. Each further view is made when first asked for.

#ifndef QPTR_QPTR_FUNCTION_VIEW_H_
#define QPTR_QPTR_FUNCTION_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "qptr/dominators.h"
#include "qptr/graph.h"
#include "qptr/loops.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

// Places in `Module::code`: that of an OpFunction, and the one after its OpFunctionEnd.
struct FunctionRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};
std::vector<FunctionRange> FunctionRanges(const Module& module);

inline bool IsMerge(Op op) { return op == Op::SelectionMerge || op == Op::LoopMerge; }

// Calls `visit(size_t index)` for each operand of a terminator that is a label.
template <typename Visit>
void ForEachTarget(const Module& module, const Instruction& terminator, Visit visit) {
  if (terminator.op == Op::Branch) {
    visit(size_t{0});
  } else if (terminator.op == Op::BranchConditional) {
    visit(size_t{1});
    visit(size_t{2});
  } else if (terminator.op == Op::Switch) {
    const size_t bits =
        as::NumberType(module.Def(module.TypeOf(as::Switch(terminator).selector()))).width();
    const size_t case_words = 1 + (bits + 31) / 32;
    for (size_t index = 1; index < terminator.count; index += case_words) visit(index);
  }
}

// Places in `Module::code`.
struct Block {
  Id label = 0;
  uint32_t begin = 0;       // Of the OpLabel.
  uint32_t terminator = 0;  // Only lines and debug information lie between it and the next block.
};

// An operand that names a value.
struct Use {
  uint32_t at = 0;  // In `Module::code`.
  uint32_t operand = 0;
  Node block = 0;  // Where the value is needed, which for a phi is the block that it comes from.
};

// The definitions and uses of the values that a function's parameters and blocks define.
class Uses {
 public:
  // The block that defines `value`. A parameter's is the entry, and a global's kNoNode.
  Node HomeOf(Id value) const;
  // In the order of the code.
  std::span<const Use> Of(Id value) const;

 private:
  friend class FunctionView;

  struct Value {
    Node home = 0;
    uint32_t begin = 0, end = 0;  // In `uses_`.
  };

  absl::flat_hash_map<Id, Value> values_;
  std::vector<Use> uses_;
};

// Blocks are numbered in the order of the code, so the entry is 0. A declaration has none. The view
// holds for as long as the function's instructions keep their places, operands and results.
class FunctionView {
 public:
  FunctionView(const Module& module, FunctionRange range);

  const Module& module() const { return module_; }
  FunctionRange range() const { return range_; }

  uint32_t size() const { return blocks_.size(); }
  const Block& block(Node node) const { return blocks_[node]; }
  // kNoNode if it is not a label of this function.
  Node Find(Id label) const;
  // From the label to the terminator, with both.
  std::span<const Instruction> code(Node node) const;
  const Instruction& terminator(Node node) const { return module_.code[blocks_[node].terminator]; }
  // The block's OpSelectionMerge or OpLoopMerge, or OpNop.
  Instruction merge(Node node) const;

  // Has one edge from a block to another, however many of its operands name it.
  const Graph& graph() const;
  const DominatorTree& dominators() const;
  const DominatorTree& post_dominators() const;
  const LoopForest& loops() const;
  const Uses& uses() const;

 private:
  const Module& module_;
  FunctionRange range_;
  std::vector<Block> blocks_;

  mutable absl::flat_hash_map<Id, Node> numbers_;  // By label, unless the blocks are few.
  mutable std::optional<Graph> graph_;
  mutable std::optional<DominatorTree> dominators_, post_dominators_;
  mutable std::optional<LoopForest> loops_;
  mutable std::optional<Uses> uses_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_FUNCTION_VIEW_H_
