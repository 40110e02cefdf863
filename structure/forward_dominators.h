// The dominators of a reducible graph, found in passing by a walk that goes forward. Internal.
//
// Back edges change no dominator in such a graph. So a node's immediate dominator is the common
// ancestor of the nodes that come before it and lead to it.

#ifndef QPTR_STRUCTURE_FORWARD_DOMINATORS_H_
#define QPTR_STRUCTURE_FORWARD_DOMINATORS_H_

#include <cstdint>

#include "qptr/graph.h"
#include "structure/tables.h"

namespace qptr::ir::structure {

class ForwardDominators {
 public:
  explicit ForwardDominators(uint32_t size) : nodes_(size), order_(size) {}

  // The walk starts at node 0, and visits a node after all that lead to it by a forward edge.
  void Visit(Node node) {
    Entry& entry = nodes_[node];
    entry.place = visited_;
    order_[visited_++] = node;
    if (entry.parent == kNoNode) return;
    const Entry& above = nodes_[entry.parent];
    const Entry& far = nodes_[above.skip];
    entry.depth = above.depth + 1;
    const bool doubles = above.depth - far.depth == far.depth - nodes_[far.skip].depth;
    entry.skip = doubles ? far.skip : entry.parent;
  }
  // `from` must have been visited. If `to` has too, this is a back edge.
  void AddEdge(Node from, Node to) {
    if (IsVisited(to)) return;
    Node& parent = nodes_[to].parent;
    parent = parent == kNoNode ? from : CommonAncestor(parent, from);
  }

  const void* AddressOf(Node node) const { return &nodes_[node]; }  // To fetch it ahead.
  bool IsVisited(Node node) const { return place(node) != kNoNode; }
  // The visited nodes in their order, and the place of each in it.
  Nodes order() const { return {order_.data(), visited_}; }
  uint32_t place(Node node) const { return nodes_[node].place; }
  // The immediate dominator. The root and what no edge has led to have kNoNode.
  Node parent(Node node) const { return nodes_[node].parent; }
  uint32_t depth(Node node) const { return nodes_[node].depth; }
  // In logarithmic time. The node itself if it is not deeper.
  Node AncestorAt(Node node, uint32_t level) const;

  // After the walk, makes ready the two that follow.
  void Number();
  // The place in the tree's preorder, in which children come as they were visited.
  uint32_t number(Node node) const { return nodes_[node].number; }
  // Both must have been visited. A node dominates itself.
  bool Dominates(Node dominator, Node node) const {
    return number(node) - number(dominator) < nodes_[dominator].size;
  }

 private:
  struct Entry {
    Node parent = kNoNode;
    Node skip = 0;  // An ancestor, one less than a power of two levels up.
    uint32_t depth = 0;
    uint32_t place = kNoNode;
    uint32_t number = 0;
    uint32_t size = 1;  // How many nodes it dominates.
  };

  Node CommonAncestor(Node a, Node b) const;

  Table<Entry> nodes_;
  Table<Node> order_;
  uint32_t visited_ = 0;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_FORWARD_DOMINATORS_H_
