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
    return Nodes(words_).subspan(words_[key], words_[key + 1] - words_[key]);
  }

 private:
  std::vector<uint32_t>
      words_;  // Where each list starts and the last one ends, and then the lists.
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
  // A copy's lists would be the original's.
  DepthFirstSearch(DepthFirstSearch&&) = default;
  DepthFirstSearch& operator=(DepthFirstSearch&&) = default;

  bool IsReached(Node node) const { return number[node] != kNoNode; }
  // Both must be reached. A node is its own ancestor.
  bool IsAncestor(Node ancestor, Node node) const {
    return number[ancestor] <= number[node] && number[node] < end[ancestor];
  }

  std::span<Node> preorder, postorder;
  std::span<Node> parent;
  // By node: its place in the preorder, and the place after its last descendant.
  std::span<uint32_t> number, end;

 private:
  std::vector<uint32_t> words_;  // Of all five lists.
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_GRAPH_H_
