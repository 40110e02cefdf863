#include "structure/emit.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "structure/tables.h"
#include "structure/values.h"

namespace qptr::ir::structure {
namespace {

Table<Id> LabelsOf(const FunctionView& function, std::span<const Piece> pieces, Module& module) {
  Table<Id> labels(pieces.size());
  std::ranges::transform(pieces, labels.begin(), [&](const Piece& piece) {
    return piece.block == kNoNode ? module.NewId() : function.block(piece.block).label;
  });
  return labels;
}

class Emitter {
 public:
  Emitter(const FunctionView& function, const Phis& phis, std::span<const Piece> pieces,
          Output& output)
      : function_(function),
        pieces_(pieces),
        builder_(output.builder),
        module_(builder_.module()),
        labels_(LabelsOf(function, pieces, module_)),
        values_(function, phis, pieces, labels_, output),
        targets_(function.size()),
        tests_entry_(std::ranges::count(pieces, Piece::kEntryBelow, &Piece::ending) > 0) {}

  void Run() {
    MakeRoom();
    // Side by side, these stay in the cache for the passes that look them up in the order of jumps.
    for (const Piece& piece : pieces_) {
      if (piece.state != kNoNode) builder_.Constant(piece.state);
    }
    builder_.Copy(function_.range().begin, function_.block(0).begin);
    const size_t after_first_label = builder_.code.size() + 1;
    for (Node piece = 0; piece < pieces_.size(); ++piece) {
      EmitStart(piece);
      EmitEnding(pieces_[piece]);
    }
    builder_.Copy(function_.block(function_.size() - 1).terminator + 1, function_.range().end);
    builder_.code.insert(builder_.code.begin() + after_first_label, values_.variables().begin(),
                         values_.variables().end());
    if (!values_.keeps_all_blocks()) ForgetUnreachedBlocks();
  }

 private:
  // To copy the code of a huge function again and again would cost more than to write it.
  void MakeRoom() {
    constexpr size_t kMostForPiece = 6;  // A label, a store, a load, a test, a merge and a branch.
    const std::vector<Instruction>& code = builder_.code;
    const size_t rest = module_.code.size() - function_.range().begin;
    const size_t most = code.size() + rest + kMostForPiece * pieces_.size() + values_.additions();
    if (most > 2 * code.capacity()) builder_.ReserveFor(most);
  }

  // All but the ending.
  void EmitStart(Node piece) {
    const Node block = pieces_[piece].block;
    if (block == kNoNode) {
      builder_.EmitAs(labels_[piece], Op::Label, 0, {});
      return values_.EmitPhis(piece);
    }
    builder_.origin = function_.terminator(block).origin;
    // Lines before a label are about the block that it starts.
    const uint32_t label = function_.block(block).begin;
    const uint32_t first = block == 0 ? label : function_.block(block - 1).terminator + 1;
    if (values_.LeavesAlone(piece)) return builder_.Copy(first, function_.block(block).terminator);
    builder_.Copy(first, label + 1);
    values_.EmitCode(piece);
  }

  Access AccessTo(Id& variable) {
    if (variable == 0) variable = values_.NewVariable(builder_.Uint());
    return {.pointer = variable};
  }

  Id EmitTest(const Piece& piece) {
    const bool is_entry = piece.ending == Piece::kEntryBelow;
    const Id number = builder_.Load(builder_.Uint(), AccessTo(is_entry ? entry_ : state_));
    return builder_.Emit(piece.ending == Piece::kStateEquals ? Op::IEqual : Op::ULessThan,
                         builder_.Bool(), {number, builder_.Constant(piece.value)});
  }

  void EmitEnding(const Piece& piece) {
    if (piece.entry != kNoNode && tests_entry_)
      builder_.Store(builder_.Constant(piece.entry), AccessTo(entry_));
    if (piece.state != kNoNode) builder_.Store(builder_.Constant(piece.state), AccessTo(state_));
    const Instruction terminator = MakeTerminator(piece);
    if (piece.continue_target != kNoNode) {
      builder_.Emit(Op::LoopMerge, 0, {labels_[piece.merge], labels_[piece.continue_target], 0});
    } else if (piece.merge != kNoNode) {
      builder_.Emit(Op::SelectionMerge, 0, {labels_[piece.merge], 0});
    }
    builder_.code.push_back(terminator);
  }

  Instruction MakeTerminator(const Piece& piece) {
    const auto make = [&](Op op, WordList operands) {
      return module_.Make(op, 0, 0, operands, builder_.origin);
    };
    const bool is_old = piece.ending == Piece::kTerminator;
    if (is_old && piece.targets.size() != 1) return Retarget(piece);
    if (piece.targets.empty()) return make(Op::Unreachable, {});
    const Id first = labels_[piece.targets.front()];
    if (piece.ending == Piece::kScope) return make(Op::Switch, {builder_.Constant(0), first});
    if (piece.targets.size() == 1) return make(Op::Branch, {first});
    return make(Op::BranchConditional, {EmitTest(piece), first, labels_[piece.targets.back()]});
  }

  Instruction Retarget(const Piece& piece) {
    const Node block = piece.value;
    const Instruction old = values_.InBlock(block, function_.terminator(block));
    if (piece.targets.empty()) return old;
    if (old.op == Op::BranchConditional && old.count == 3) {
      const Id if_true = labels_[piece.targets.front()], if_false = labels_[piece.targets.back()];
      return module_.Make(old.op, 0, 0, {old[0], if_true, if_false}, old.origin);
    }
    const Nodes successors = function_.graph().successors(block);
    for (size_t at = 0; at < successors.size(); ++at) targets_[successors[at]] = piece.targets[at];
    Operands operands(old.operands().begin(), old.operands().end());
    std::vector<std::pair<Node, size_t>> cases;  // Each with its piece and the place of its label.
    ForEachTarget(module_, old, [&](size_t index) {
      const Node target = targets_[function_.Find(old[index])];
      operands[index] = labels_[target];
      if (old.op == Op::Switch && index > 1) cases.emplace_back(target, index);
    });
    if (!cases.empty()) {
      // A case that falls through must be listed just before the next, as their pieces are.
      const size_t case_words = cases.front().second - 1;
      std::ranges::sort(cases);
      Operands sorted = {operands[0], operands[1]};
      for (const auto& [target, index] : cases) {
        const auto end = operands.begin() + index + 1;
        sorted.insert(sorted.end(), end - case_words, end);
      }
      operands = std::move(sorted);
    }
    return module_.Make(old.op, 0, 0, operands, old.origin);
  }

  void ForgetUnreachedBlocks() {
    for (Node block = 0; block < function_.size(); ++block) {
      if (values_.IsKept(block)) continue;
      for (const Instruction& instruction : function_.code(block)) {
        if (instruction.result == 0) continue;
        module_.RemoveAnnotations(instruction.result, [](const Instruction&) { return true; });
        module_.Define({.result = instruction.result});
      }
    }
  }

  const FunctionView& function_;
  const std::span<const Piece> pieces_;
  Builder& builder_;
  Module& module_;
  const Table<Id> labels_;  // By piece.
  Values values_;
  Table<Node> targets_;  // By old block: the piece that the present terminator names for it.
  const bool tests_entry_;
  Id entry_ = 0, state_ = 0;  // The variables, once they are needed.
};

}  // namespace

void EmitFunction(const FunctionView& function, const Phis& phis, std::span<const Piece> pieces,
                  Output& output) {
  Emitter(function, phis, pieces, output).Run();
}

}  // namespace qptr::ir::structure
