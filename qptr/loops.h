// The loops of any graph and how they nest, in near-linear time.

#ifndef QPTR_QPTR_LOOPS_H_
#define QPTR_QPTR_LOOPS_H_

#include <cstdint>
#include <vector>

#include "qptr/graph.h"

namespace qptr::ir {

// A loop is a largest set of nodes that all reach each other, and is named by its header: the one
// that a depth-first search finds first. Its inner loops are those that remain without the header.
// In a reducible graph these are the natural loops.
class LoopForest {
 public:
  explicit LoopForest(const Graph& graph, Node root = 0);

  // Whether each loop is entered only at its header, which then dominates it.
  bool is_reducible() const { return is_reducible_; }
  // Each loop is directly followed by those within it.
  Nodes headers() const { return headers_; }

  bool IsHeader(Node node) const { return innermost(node) == node; }
  // The smallest loop that holds a node, and the one around a loop. kNoNode if there is none.
  Node innermost(Node node) const { return nodes_[node].innermost; }
  Node outer(Node header) const { return nodes_[header].outer; }
  // How many loops hold the node.
  uint32_t depth(Node node) const {
    return innermost(node) == kNoNode ? 0 : nodes_[innermost(node)].depth;
  }
  // In constant time. The "loop" kNoNode holds everything.
  bool Contains(Node header, Node node) const {
    if (header == kNoNode) return true;
    const Node loop = innermost(node);
    return loop != kNoNode && nodes_[header].number <= nodes_[loop].number &&
           nodes_[loop].number < nodes_[header].end;
  }

 private:
  struct Entry {
    Node innermost = kNoNode;
    // The rest is for headers. The loop's place in `headers_`, and the place after those within it.
    uint32_t number = kNoNode, end = 0;
    Node outer = kNoNode;
    uint32_t depth = 0;
  };

  void Number(const DepthFirstSearch& search);

  bool is_reducible_ = true;
  std::vector<Entry> nodes_;
  std::vector<Node> headers_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_LOOPS_H_
