#include "report/cycles.h"

#include <algorithm>
#include <utility>

namespace qptr::report {

Cycles::Node& Cycles::NodeOf(const ir::Shape& shape) {
  if (shape.index >= nodes_.size()) nodes_.resize(shape.index + 1);
  return nodes_[shape.index];
}

const ir::Shape* Cycles::Successor(const ir::Shape& shape, size_t number) {
  if (!shape.has_pointer) return nullptr;
  if (number < shape.fields.size()) return shape.fields[number].shape;
  if (number > 0) return nullptr;
  return shape.kind == ir::Shape::kPointer ? regions_.TypeOf(shape).pointee : shape.element;
}

void Cycles::Close(const ir::Shape& first, std::vector<const ir::Shape*>& open) {
  const bool is_cycle = open.back() != &first;
  for (const ir::Shape* last = nullptr; last != &first; open.pop_back()) {
    last = open.back();
    NodeOf(*last).is_open = false;
    if (is_cycle) NodeOf(*last).cycle = first.index;
  }
}

std::optional<uint32_t> Cycles::Of(const ir::Shape& shape) {
  std::vector<std::pair<const ir::Shape*, size_t>> path;  // Each with its next successor.
  std::vector<const ir::Shape*> open;
  const auto enter = [&](const ir::Shape& next) {
    ++visited_;
    NodeOf(next) = {.order = visited_, .low = visited_, .is_open = true};
    path.emplace_back(&next, 0);
    open.push_back(&next);
  };
  const auto lower = [&](const ir::Shape& of, uint32_t low) {
    NodeOf(of).low = std::min(NodeOf(of).low, low);
  };
  if (NodeOf(shape).order == 0) enter(shape);
  while (!path.empty()) {
    const ir::Shape& at = *path.back().first;
    if (const ir::Shape* next = Successor(at, path.back().second++)) {
      const Node node = NodeOf(*next);
      if (node.order == 0) enter(*next);
      if (node.is_open) lower(at, node.order);
      continue;
    }
    path.pop_back();
    const Node node = NodeOf(at);
    if (!path.empty()) lower(*path.back().first, node.low);
    if (node.low == node.order) Close(at, open);
  }
  return NodeOf(shape).cycle;
}

}  // namespace qptr::report
