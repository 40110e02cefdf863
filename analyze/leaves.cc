#include "analyze/leaves.h"

#include <algorithm>

#include "qptr/named_operands.h"

namespace qptr::ir {

// Moving a vector leaves its items in place, so the result stays valid.
std::span<const Field> LeafGraph::LeavesOf(const Shape& shape) {
  const bool has_pointer = shape.has_pointer && follow_ == Follow::kHandlesAndPointers;
  if (!shape.has_handle && !has_pointer) return {};
  if (const std::vector<Field>* known = leaves_.Find(shape.index)) return *known;
  std::vector<Field> leaves;
  if (shape.IsLeaf()) {
    if (has_pointer || IsHandleType(module_, shape.type)) leaves = {{0, &shape}};
  } else if (shape.kind == Shape::kStruct || !LeavesOf(*shape.element).empty()) {
    for (uint32_t number = 0; number < shape.parts() && leaves.size() <= kMostLeaves; ++number) {
      const Field part = shape.Part(number);
      first_leaves_[shape.index].push_back(static_cast<uint32_t>(leaves.size()));
      for (const Field& leaf : LeavesOf(*part.shape))
        leaves.push_back({Saturate(part.offset + leaf.offset), leaf.shape});
    }
    if (leaves.size() > kMostLeaves || shape.length != 0 || shape.IsRuntimeArray())
      leaves = {{0, &shape}};
  }
  return leaves_[shape.index] = std::move(leaves);
}

LeafGraph::Range LeafGraph::NodesOf(Id value) {
  if (const Range* known = ranges_.Find(value)) return *known;
  const Range range = {static_cast<Node>(nodes_.size()),
                       static_cast<uint32_t>(LeavesOf(shapes_.Of(module_.TypeOf(value))).size())};
  if (range.count == 0) return {};
  nodes_.resize(nodes_.size() + range.count);
  return ranges_[value] = range;
}

Node LeafGraph::AddNode() {
  nodes_.emplace_back();
  return static_cast<Node>(nodes_.size() - 1);
}

void LeafGraph::Add(Node node, uint32_t item) {
  if (known_.contains({node, item})) return;
  if (nodes_[node].items.size() >= most_items_) item = kMany;
  if (!known_.insert({node, item}).second) return;
  nodes_[node].items.push_back(item);
  pending_.emplace_back(node, item);
}

void LeafGraph::Add(Range nodes, uint32_t item) {
  for (uint32_t leaf = 0; leaf < nodes.count; ++leaf) Add(nodes.first + leaf, item);
}

void LeafGraph::Connect(Node to, Node from) {
  if (to == from) return;
  nodes_[from].successors.push_back(to);
  for (const uint32_t item : nodes_[from].items) Add(to, item);
}

// The counts differ only where one node stands for a whole part.
void LeafGraph::Connect(Range to, Range from) {
  if (to.count == 0 || from.count == 0) return;
  for (uint32_t leaf = 0; leaf < std::max(to.count, from.count); ++leaf)
    Connect(to.first + leaf % to.count, from.first + leaf % from.count);
}

std::pair<LeafGraph::Range, bool> LeafGraph::Within(Id value, Words indices) {
  Range nodes = NodesOf(value);
  const Shape* shape = &shapes_.Of(module_.TypeOf(value));
  for (const uint32_t index : indices) {
    if (nodes.count == 0 || LeavesOf(*shape).front().shape == shape || index >= shape->parts())
      return {nodes, false};
    nodes.first += first_leaves_[shape->index][index];
    shape = shape->Part(index).shape;
    nodes.count = static_cast<uint32_t>(LeavesOf(*shape).size());
  }
  return {nodes, true};
}

void LeafGraph::ConnectInsert(const Instruction& instruction) {
  const as::CompositeInsert insert(instruction);
  const auto [part, is_replaced] = Within(insert.result, insert.indexes());
  Connect(part, NodesOf(insert.object()));
  const Range to = NodesOf(insert.result);
  const Range from = NodesOf(insert.composite());
  for (uint32_t leaf = 0; leaf < std::min(to.count, from.count); ++leaf) {
    if (!is_replaced || to.first + leaf - part.first >= part.count)
      Connect(to.first + leaf, from.first + leaf);
  }
}

bool LeafGraph::ConnectMove(const Instruction& instruction) {
  const Id result = instruction.result;
  switch (instruction.op) {
    case Op::Phi:
      for (size_t operand = 0; operand < instruction.count; operand += 2)
        Connect(result, NodesOf(instruction[operand]));
      return true;
    case Op::Select:
      Connect(result, NodesOf(as::Select(instruction).object_1()));
      Connect(result, NodesOf(as::Select(instruction).object_2()));
      return true;
    case Op::CopyObject:
    case Op::CopyLogical:
    case Op::CompositeConstructReplicateEXT:
      Connect(result, NodesOf(as::Unary(instruction).operand()));
      return true;
    case Op::CompositeExtract: {
      const as::CompositeExtract extract(instruction);
      Connect(result, Within(extract.composite(), extract.indexes()).first);
      return true;
    }
    case Op::CompositeInsert:
      ConnectInsert(instruction);
      return true;
    case Op::CompositeConstruct:
      for (uint32_t part = 0; part < instruction.count; ++part)
        Connect(Within(result, Words(&part, 1)).first, NodesOf(instruction[part]));
      return true;
    default:
      return false;
  }
}

void LeafGraph::Solve() {
  constexpr uint64_t kStepsPerInstruction = 16;
  uint64_t steps = 0;
  while (!pending_.empty() && !module_.Exhausted()) {
    const auto [node, item] = pending_.back();
    pending_.pop_back();
    for (const Node successor : nodes_[node].successors) Add(successor, item);
    steps += nodes_[node].successors.size();
    module_.CountGrowth(steps / kStepsPerInstruction);
    steps %= kStepsPerInstruction;
  }
}

}  // namespace qptr::ir
