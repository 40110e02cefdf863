#include "structure/forward_dominators.h"

#include <ranges>
#include <utility>

namespace qptr::ir::structure {

Node ForwardDominators::AncestorAt(Node node, uint32_t level) const {
  while (depth(node) > level) {
    const Entry& entry = nodes_[node];
    node = depth(entry.skip) >= level ? entry.skip : entry.parent;
  }
  return node;
}

// Nodes of one depth skip equally far.
Node ForwardDominators::CommonAncestor(Node a, Node b) const {
  if (depth(a) > depth(b)) std::swap(a, b);
  b = AncestorAt(b, depth(a));
  while (a != b) {
    const bool skips = nodes_[a].skip != nodes_[b].skip;
    a = skips ? nodes_[a].skip : parent(a);
    b = skips ? nodes_[b].skip : parent(b);
  }
  return a;
}

void ForwardDominators::Number() {
  // First `number` is how far a node's range ends before that of its parent.
  for (const Node node : std::views::reverse(order().subspan(1))) {
    Entry& entry = nodes_[node];
    Entry& above = nodes_[entry.parent];
    entry.number = above.size - 1;
    above.size += entry.size;
  }
  for (const Node node : order().subspan(1)) {
    Entry& entry = nodes_[node];
    const Entry& above = nodes_[entry.parent];
    entry.number = above.number + above.size - entry.number - entry.size;
  }
}

}  // namespace qptr::ir::structure
