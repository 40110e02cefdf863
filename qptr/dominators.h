// Dominators and post-dominators of any graph, in near-linear time.

#ifndef QPTR_QPTR_DOMINATORS_H_
#define QPTR_QPTR_DOMINATORS_H_

#include <cstdint>
#include <vector>

#include "qptr/graph.h"

namespace qptr::ir {

class DominatorTree {
 public:
  explicit DominatorTree(const Graph& graph, Node root = 0);

  bool IsReached(Node node) const { return nodes_[node].number != kNoNode; }
  // In constant time. A node dominates itself. False if either is not reached.
  bool Dominates(Node dominator, Node node) const {
    return number(dominator) <= number(node) && number(node) < nodes_[dominator].end;
  }
  // The immediate dominator. The root and what it does not reach have kNoNode.
  Node parent(Node node) const { return nodes_[node].parent; }
  // In reverse postorder of the graph.
  Nodes children(Node node) const { return children_[node]; }
  // How many other nodes dominate it.
  uint32_t depth(Node node) const { return nodes_[node].depth; }
  // The reached nodes. Each is directly followed by all that it dominates.
  Nodes preorder() const { return preorder_; }
  // The place of a reached node in `preorder()`.
  uint32_t number(Node node) const { return nodes_[node].number; }

 private:
  struct Entry {
    Node parent = kNoNode;
    uint32_t number = kNoNode;
    uint32_t end = 0;  // The place in the preorder after all that it dominates.
    uint32_t depth = 0;
  };

  std::vector<Entry> nodes_;
  std::vector<Node> preorder_;
  Lists children_;
};

// The root is one more node, numbered `graph.size()`, that follows each node with no successors.
// A node from which every path is endless is not reached.
DominatorTree PostDominators(const Graph& graph);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DOMINATORS_H_
