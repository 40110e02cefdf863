#include "qptr/dominators.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace qptr::ir {
namespace {

// Lengauer and Tarjan's algorithm, with path compression. It works on preorder numbers.
class Solver {
 public:
  Solver(const Graph& graph, const DepthFirstSearch& search) : nodes_(search.preorder.size()) {
    for (uint32_t at = 0; at < nodes_.size(); ++at) nodes_[at].semi = nodes_[at].least = at;
    for (uint32_t at = nodes_.size(); at-- > 1;) {
      const Node node = search.preorder[at];
      Entry& entry = nodes_[at];
      for (const Node from : graph.predecessors(node)) {
        if (search.IsReached(from))
          entry.semi = std::min(entry.semi, nodes_[Least(search.number[from])].semi);
      }
      entry.next_waiting = std::exchange(nodes_[entry.semi].first_waiting, at);
      const uint32_t parent = entry.ancestor = search.number[search.parent[node]];
      for (uint32_t waiting = std::exchange(nodes_[parent].first_waiting, kNoNode);
           waiting != kNoNode; waiting = nodes_[waiting].next_waiting) {
        const uint32_t least = Least(waiting);
        nodes_[waiting].dominator = nodes_[least].semi < nodes_[waiting].semi ? least : parent;
      }
    }
    for (Entry& entry : nodes_) {
      if (entry.dominator != entry.semi) entry.dominator = nodes_[entry.dominator].dominator;
    }
  }

  uint32_t dominator(uint32_t at) const { return nodes_[at].dominator; }

 private:
  struct Entry {
    uint32_t semi = 0, least = 0, dominator = 0, ancestor = kNoNode;
    // Linked lists of the nodes that wait at their semidominator.
    uint32_t first_waiting = kNoNode, next_waiting = kNoNode;
  };

  // The node with the least semidominator on the linked path above `start`.
  uint32_t Least(uint32_t start) {
    if (nodes_[start].ancestor == kNoNode) return start;
    for (uint32_t at = start; nodes_[nodes_[at].ancestor].ancestor != kNoNode;
         at = nodes_[at].ancestor) {
      path_.push_back(at);
    }
    for (; !path_.empty(); path_.pop_back()) {
      Entry& entry = nodes_[path_.back()];
      const Entry& above = nodes_[entry.ancestor];
      if (nodes_[above.least].semi < nodes_[entry.least].semi) entry.least = above.least;
      entry.ancestor = above.ancestor;
    }
    return nodes_[start].least;
  }

  std::vector<Entry> nodes_;
  absl::InlinedVector<uint32_t, 32> path_;
};

}  // namespace

DominatorTree::DominatorTree(const Graph& graph, Node root) : nodes_(graph.size()) {
  const DepthFirstSearch search(graph, root);
  const Solver solver(graph, search);
  // First `end` counts the nodes that each dominates.
  for (const Node node : search.postorder) {
    Entry& entry = nodes_[node];
    ++entry.end;
    if (node == root) continue;
    entry.parent = search.preorder[solver.dominator(search.number[node])];
    nodes_[entry.parent].end += entry.end;
  }
  std::vector<Edge> edges;
  edges.reserve(search.preorder.size());
  preorder_.resize(search.preorder.size());
  // Then it grows as each child takes its place.
  for (const Node node : std::views::reverse(search.postorder)) {
    Entry& entry = nodes_[node];
    entry.number = 0;
    if (entry.parent != kNoNode) {
      Entry& above = nodes_[entry.parent];
      edges.push_back({entry.parent, node});
      entry.depth = above.depth + 1;
      entry.number = std::exchange(above.end, above.end + entry.end);
    }
    entry.end = entry.number + 1;
    preorder_[entry.number] = node;
  }
  children_ = Lists(graph.size(), edges);
}

DominatorTree PostDominators(const Graph& graph) {
  const Node exit = graph.size();
  std::vector<Edge> reversed;
  for (Node node = 0; node < exit; ++node) {
    if (graph.successors(node).empty()) reversed.push_back({exit, node});
    for (const Node next : graph.successors(node)) reversed.push_back({next, node});
  }
  return DominatorTree(Graph(exit + 1, std::move(reversed)), exit);
}

}  // namespace qptr::ir
