#include "qptr/function_view.h"

#include <algorithm>
#include <utility>

#include "absl/container/fixed_array.h"
#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

constexpr size_t kFewBlocks = 8;  // To search them takes less than to hash them.
constexpr size_t kUsualInstructions = 512, kUsualBlocks = 64;

}  // namespace

std::vector<FunctionRange> FunctionRanges(const Module& module) {
  constexpr size_t kUsualFunctions = 16;
  std::vector<FunctionRange> ranges;
  ranges.reserve(kUsualFunctions);
  uint32_t begin = 0, at = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) begin = at;
    ++at;
    if (instruction.op == Op::FunctionEnd) [[unlikely]]
      ranges.push_back({begin, at});
  }
  return ranges;
}

Node Uses::HomeOf(Id value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? kNoNode : found->second.home;
}

std::span<const Use> Uses::Of(Id value) const {
  const auto found = values_.find(value);
  if (found == values_.end()) return {};
  return std::span(uses_).subspan(found->second.begin, found->second.end - found->second.begin);
}

FunctionView::FunctionView(const Module& module, FunctionRange range)
    : module_(module), range_(range) {
  const auto code = std::span(module.code).subspan(range.begin, range.end - range.begin);
  // The labels and terminators are picked out first, with no branch on each opcode.
  absl::FixedArray<uint32_t, kUsualInstructions> bounds(code.size() + 1);
  size_t found = 0, labels = 0;
  for (uint32_t at = 0; at < code.size(); ++at) {
    const bool is_label = code[at].op == Op::Label;
    bounds[found] = at;
    found += (is_label ? 1 : 0) + (IsTerminator(code[at].op) ? 1 : 0);
    labels += is_label ? 1 : 0;
  }
  blocks_.reserve(labels);
  for (const uint32_t offset : std::span(bounds).first(found)) {
    const uint32_t at = range.begin + offset;
    if (code[offset].op == Op::Label) {
      blocks_.push_back({code[offset].result, at, at});
    } else if (!blocks_.empty()) {
      blocks_.back().terminator = at;
    }
  }
}

Node FunctionView::Find(Id label) const {
  if (size() <= kFewBlocks) {
    const auto found = std::ranges::find(blocks_, label, &Block::label);
    return found == blocks_.end() ? kNoNode : static_cast<Node>(found - blocks_.begin());
  }
  if (numbers_.empty()) {
    numbers_.reserve(blocks_.size());
    for (Node node = 0; node < size(); ++node) numbers_[blocks_[node].label] = node;
  }
  const auto found = numbers_.find(label);
  return found == numbers_.end() ? kNoNode : found->second;
}

std::span<const Instruction> FunctionView::code(Node node) const {
  const Block& found = blocks_[node];
  return std::span(module_.code).subspan(found.begin, found.terminator + 1 - found.begin);
}

Instruction FunctionView::merge(Node node) const {
  uint32_t at = blocks_[node].terminator - 1;
  while (module_.code[at].op == Op::Line || module_.code[at].op == Op::NoLine) --at;
  return IsMerge(module_.code[at].op) ? module_.code[at] : Instruction();
}

const Graph& FunctionView::graph() const {
  if (graph_) return *graph_;
  std::vector<Edge> edges;
  edges.reserve(size_t{2} * size());
  absl::FixedArray<Node, kUsualBlocks> reached_from(size(), kNoNode);
  for (Node from = 0; from < size(); ++from) {
    const Instruction& branch = terminator(from);
    ForEachTarget(module_, branch, [&](size_t index) {
      const bool is_next = from + 1 < size() && blocks_[from + 1].label == branch[index];
      const Node to = is_next ? from + 1 : Find(branch[index]);
      if (to != kNoNode && std::exchange(reached_from[to], from) != from)
        edges.push_back({from, to});
    });
  }
  return graph_.emplace(size(), std::move(edges));
}

const DominatorTree& FunctionView::dominators() const {
  return dominators_ ? *dominators_ : dominators_.emplace(graph());
}

const DominatorTree& FunctionView::post_dominators() const {
  return post_dominators_ ? *post_dominators_ : post_dominators_.emplace(PostDominators(graph()));
}

const LoopForest& FunctionView::loops() const { return loops_ ? *loops_ : loops_.emplace(graph()); }

const Uses& FunctionView::uses() const {
  if (uses_) return *uses_;
  Uses uses;
  const auto for_each_instruction = [&](auto visit) {
    Node node = 0;
    for (uint32_t at = range_.begin + 1; at < range_.end; ++at) {
      if (node + 1 < size() && at == blocks_[node + 1].begin) ++node;
      if (module_.code[at].op != Op::Label) visit(module_.code[at], at, node);
    }
  };
  uses.values_.reserve(range_.end - range_.begin);
  for_each_instruction([&](const Instruction& value, uint32_t, Node node) {
    if (value.result != 0) uses.values_[value.result].home = node;
  });
  // First `end` counts a value's uses, and then it moves over their places.
  std::vector<std::pair<Uses::Value*, Use>> found;
  for_each_instruction([&](const Instruction& user, uint32_t at, Node node) {
    ForEachId(module_, user, [&](size_t operand, Id id) {
      const auto value = uses.values_.find(id);
      const Node where = user.op == Op::Phi ? Find(user[operand + 1]) : node;
      if (value == uses.values_.end() || where == kNoNode) return;
      ++value->second.end;
      found.emplace_back(&value->second, Use{at, static_cast<uint32_t>(operand), where});
    });
  });
  uint32_t next = 0;
  for (auto& [id, value] : uses.values_) {
    value.begin = next;
    next += std::exchange(value.end, next);
  }
  uses.uses_.resize(found.size());
  for (const auto& [value, use] : found) uses.uses_[value->end++] = use;
  return uses_.emplace(std::move(uses));
}

}  // namespace qptr::ir
