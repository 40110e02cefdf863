#include "qptr/flow_editor.h"

#include <algorithm>
#include <ranges>

#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// The merge instruction and the terminator of the last piece.
struct Ending {
  const Instruction* merge = nullptr;
  const Instruction* terminator = nullptr;

  bool Has(Op op) const { return merge != nullptr && merge->op == op; }
};

Ending EndingOf(std::span<const Instruction> block) {
  Ending ending;
  for (const Instruction& instruction : std::views::reverse(block)) {
    if (instruction.op == Op::Label) break;
    if (IsTerminator(instruction.op)) ending.terminator = &instruction;
    if (IsMerge(instruction.op)) ending.merge = &instruction;
  }
  return ending;
}

}  // namespace

Id FlowEditor::block() {
  for (; scanned_ < builder_.code.size(); ++scanned_) {
    if (builder_.code[scanned_].op == Op::Label) block_ = builder_.code[scanned_].result;
  }
  return block_;
}

void FlowEditor::StartPiece(Id label) {
  pieces_.insert(label);
  builder_.EmitAs(label, Op::Label, 0, {});
}

Id FlowEditor::SplitBlock() {
  const Id label = module_.NewId();
  builder_.Emit(Op::Branch, 0, {label});
  StartPiece(label);
  return label;
}

Id FlowEditor::SplitEdge(Id from, Id to, Code code) {
  EdgeBlock& edge = edge_blocks_[{from, to}];
  if (edge.label == 0) edge.label = module_.NewId();
  edge.code.insert(edge.code.end(), code.begin(), code.end());
  return edge.label;
}

void FlowEditor::Finish() {
  if (pieces_.empty() && edge_blocks_.empty()) return;
  const std::vector<Instruction> code = std::exchange(builder_.code, {});
  builder_.ReserveFor(code.size());
  size_t begin = 0;
  for (size_t at = 0; at < code.size(); ++at) {
    if (code[at].op != Op::FunctionEnd && at + 1 < code.size()) continue;
    FinishFunction(Code(code).subspan(begin, at + 1 - begin));
    begin = at + 1;
  }
  pieces_.clear();
  edge_blocks_.clear();
  scanned_ = 0;
}

bool FlowEditor::IsOldLabel(const Instruction& instruction) const {
  return instruction.op == Op::Label && !pieces_.contains(instruction.result);
}

std::vector<FlowEditor::Code> FlowEditor::OldBlocks(Code function) const {
  std::vector<Code> blocks;
  size_t begin = 0;
  for (size_t at = 0; at < function.size(); ++at) {
    if (IsOldLabel(function[at])) {
      begin = at;
      blocks.emplace_back();
    }
    if (!blocks.empty()) blocks.back() = function.subspan(begin, at + 1 - begin);
  }
  return blocks;
}

void FlowEditor::FinishFunction(Code function) {
  const std::vector<Code> blocks = OldBlocks(function);
  const Instruction* const head_end =
      blocks.empty() ? function.data() + function.size() : blocks[0].data();
  builder_.code.insert(builder_.code.end(), function.data(), head_end);
  const bool structured =
      std::ranges::all_of(blocks, [&](Code block) { return KeepsStructure(block); });
  for (const Code block : blocks) Plan(block, structured);
  for (const Code block : blocks) Write(block, structured);
}

bool FlowEditor::KeepsStructure(Code block) const {
  const Ending ending = EndingOf(block);
  if (ending.terminator == nullptr) return true;
  const Instruction& branch = *ending.terminator;
  if (branch.op == Op::Branch) return true;
  if (branch.op == Op::BranchConditional && ending.Has(Op::SelectionMerge)) return true;
  bool is_split = false;
  ForEachTarget(module_, branch, [&](size_t index) {
    is_split |= edge_blocks_.contains({block[0].result, branch[index]});
  });
  return !is_split;
}

// A loop's merge instruction must stay in the block that the back edge leads to.
void FlowEditor::Plan(Code block, bool structured) {
  const Id label = block[0].result;
  const Id last =
      std::ranges::find(std::views::reverse(block), Op::Label, &Instruction::op)->result;
  if (last == label) return;
  Repair& repair = repairs_[label] = {.last = last};
  const Ending ending = EndingOf(block);
  if (!structured || !ending.Has(Op::LoopMerge) || ending.terminator == nullptr) return;
  repair.body = module_.NewId();
  const Instruction& branch = *ending.terminator;
  bool repeats = false, leaves_body = false;
  ForEachTarget(module_, branch, [&](size_t index) {
    repeats |= branch[index] == label;
    leaves_body |= branch[index] == (*ending.merge)[0] || branch[index] == (*ending.merge)[1];
  });
  if (repeats) {
    repair.last = repair.latch = module_.NewId();
  } else if (branch.op != Op::Branch && !leaves_body) {
    repair.nowhere = module_.NewId();
  }
}

void FlowEditor::Write(Code block, bool structured) {
  const Id label = block[0].result;
  const auto found = repairs_.find(label);
  const Repair repair = found == repairs_.end() ? Repair() : found->second;
  const Ending ending = EndingOf(block);
  bool owes_loop_merge = repair.body != 0;
  bool is_in_piece = false;
  sampled_image_homes_.clear();
  for (const Instruction& instruction : block) {
    const Op op = instruction.op;
    builder_.origin = instruction.origin;
    if (op == Op::Label) {
      block_ = instruction.result;
      is_in_piece = block_ != label;
    } else if (op == Op::Phi) {
      WritePhi(instruction, label, is_in_piece);
      continue;
    } else if (op != Op::Line && op != Op::NoLine && std::exchange(owes_loop_merge, false)) {
      const Instruction& merge = *ending.merge;
      builder_.code.push_back(
          repair.latch == 0 ? merge
                            : module_.With(merge, as::LoopMerge::kContinueTarget, repair.latch));
      BranchToNew(repair.body);
    }
    if (IsMerge(op) && (!structured || (&instruction == ending.merge && repair.body != 0)))
      continue;
    if (&instruction == ending.terminator) {
      if (repair.latch != 0) BranchToNew(repair.latch);
      if (repair.nowhere != 0) builder_.Emit(Op::SelectionMerge, 0, {repair.nowhere, 0});
      WriteTerminator(instruction, label);
      if (repair.nowhere == 0) continue;
      WriteLabel(repair.nowhere);
      builder_.Emit(Op::Unreachable, 0, {});
    } else if (repair.last != 0) {
      WriteWithSampledImages(instruction);
    } else {
      builder_.code.push_back(instruction);
    }
  }
}

void FlowEditor::WritePhi(const Instruction& phi, Id old_label, bool is_in_piece) {
  builder_.code.push_back(MapIds(module_, phi, [&](Id from) {
    const auto repair = repairs_.find(from);
    if (is_in_piece) {
      const bool has_moved = repair != repairs_.end() && repair->second.body != 0;
      return has_moved ? repair->second.body : from;
    }
    const auto edge = edge_blocks_.find({from, old_label});
    if (edge != edge_blocks_.end()) return edge->second.label;
    return repair == repairs_.end() ? from : repair->second.last;
  }));
}

// The result of an OpSampledImage may be used only in its own block, so others make it again.
void FlowEditor::WriteWithSampledImages(const Instruction& instruction) {
  if (instruction.op == Op::SampledImage) sampled_image_homes_[instruction.result] = block_;
  const Instruction mapped = MapIds(module_, instruction, [&](Id id) {
    const auto home = sampled_image_homes_.find(id);
    if (home == sampled_image_homes_.end() || home->second == block_) return id;
    const Instruction original = module_.Def(id);
    const Id copy = builder_.Emit(original.op, original.type, original.operands());
    if (module_.Has(id, Decoration::NonUniform)) module_.Decorate(copy, Decoration::NonUniform);
    return copy;
  });
  builder_.code.push_back(mapped);
}

void FlowEditor::WriteTerminator(const Instruction& terminator, Id old_label) {
  std::vector<Id> targets;
  absl::flat_hash_set<Id> seen;
  builder_.code.push_back(MapIds(module_, terminator, [&](Id to) {
    const auto edge = edge_blocks_.find({old_label, to});
    if (edge == edge_blocks_.end()) return to;
    if (seen.insert(to).second) targets.push_back(to);
    return edge->second.label;
  }));
  for (const Id to : targets) {
    const EdgeBlock& edge = edge_blocks_[{old_label, to}];
    WriteLabel(edge.label);
    builder_.code.insert(builder_.code.end(), edge.code.begin(), edge.code.end());
    builder_.Emit(Op::Branch, 0, {to});
  }
}

void FlowEditor::WriteLabel(Id label) { builder_.EmitAs(block_ = label, Op::Label, 0, {}); }

void FlowEditor::BranchToNew(Id label) {
  builder_.Emit(Op::Branch, 0, {label});
  WriteLabel(label);
}

}  // namespace qptr::ir
