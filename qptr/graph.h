// A directed graph over dense numbers, and its depth-first search.

#ifndef QPTR_QPTR_GRAPH_H_
#define QPTR_QPTR_GRAPH_H_

#include <cstdint>
#include <span>
#include <vector>

namespace qptr::ir {

using Node = uint32_t;
using Nodes = std::span<const Node>;
inline constexpr Node kNoNode = ~Node{0};

struct Edge {
  Node from = 0;
  Node to = 0;
};

// For each number below a count, a list of numbers. All lie in one array.
class Lists {
 public:
  Lists() = default;
  // Each entry adds `to` to the list of `from`, in order.
  Lists(uint32_t count, std::span<const Edge> entries);

  Nodes operator[](uint32_t key) const {
    return Nodes(items_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<Node> items_;
};

class Graph {
 public:
  Graph() = default;
  // Successors and predecessors keep the order of `edges`.
  Graph(uint32_t size, std::vector<Edge> edges);

  uint32_t size() const { return size_; }
  Nodes successors(Node node) const { return successors_[node]; }
  Nodes predecessors(Node node) const { return predecessors_[node]; }

 private:
  uint32_t size_ = 0;
  Lists successors_, predecessors_;
};

// The nodes that a root reaches.
struct DepthFirstSearch {
  DepthFirstSearch(const Graph& graph, Node root);

  bool IsReached(Node node) const { return number[node] != kNoNode; }
  // Both must be reached. A node is its own ancestor.
  bool IsAncestor(Node ancestor, Node node) const {
    return number[ancestor] <= number[node] && number[node] < end[ancestor];
  }

  std::vector<Node> preorder, postorder;
  std::vector<Node> parent;
  // By node: its place in the preorder, and the place after its last descendant.
  std::vector<uint32_t> number, end;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_GRAPH_H_
