#include "qptr/function_view.h"

#include <utility>

#include "qptr/grammar.h"

namespace qptr::ir {

std::vector<FunctionRange> FunctionRanges(const Module& module) {
  std::vector<FunctionRange> ranges;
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
  for (uint32_t at = range.begin; at < range.end; ++at) {
    const Instruction& instruction = module.code[at];
    if (instruction.op == Op::Label) {
      blocks_.push_back({instruction.result, at, at});
    } else if (IsTerminator(instruction.op) && !blocks_.empty()) {
      blocks_.back().terminator = at;
    }
  }
  numbers_.reserve(blocks_.size());
  for (Node node = 0; node < size(); ++node) numbers_[blocks_[node].label] = node;
}

Node FunctionView::Find(Id label) const {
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
  std::vector<Node> reached_from(size(), kNoNode);
  for (Node from = 0; from < size(); ++from) {
    const Instruction& branch = terminator(from);
    ForEachTarget(module_, branch, [&](size_t index) {
      const Node to = Find(branch[index]);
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
