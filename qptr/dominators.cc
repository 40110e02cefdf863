#include "qptr/dominators.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace qptr::ir {
namespace {

// Lengauer and Tarjan's algorithm, with path compression. It works on preorder numbers.
class Solver {
 public:
  Solver(const Graph& graph, const DepthFirstSearch& search)
      : semi_(search.preorder.size()), ancestor_(semi_.size(), kNoNode), dominator_(semi_.size()) {
    std::iota(semi_.begin(), semi_.end(), 0);
    least_ = semi_;
    // Linked lists of the nodes that wait at their semidominator.
    std::vector<uint32_t> first(semi_.size(), kNoNode), next(semi_.size());
    for (uint32_t at = semi_.size(); at-- > 1;) {
      const Node node = search.preorder[at];
      for (const Node from : graph.predecessors(node)) {
        if (search.IsReached(from))
          semi_[at] = std::min(semi_[at], semi_[Least(search.number[from])]);
      }
      next[at] = std::exchange(first[semi_[at]], at);
      const uint32_t parent = ancestor_[at] = search.number[search.parent[node]];
      for (uint32_t waiting = std::exchange(first[parent], kNoNode); waiting != kNoNode;
           waiting = next[waiting]) {
        const uint32_t least = Least(waiting);
        dominator_[waiting] = semi_[least] < semi_[waiting] ? least : parent;
      }
    }
    for (uint32_t at = 1; at < semi_.size(); ++at) {
      if (dominator_[at] != semi_[at]) dominator_[at] = dominator_[dominator_[at]];
    }
  }

  uint32_t dominator(uint32_t at) const { return dominator_[at]; }

 private:
  // The node with the least semidominator on the linked path above `start`.
  uint32_t Least(uint32_t start) {
    if (ancestor_[start] == kNoNode) return start;
    path_.clear();
    for (uint32_t at = start; ancestor_[ancestor_[at]] != kNoNode; at = ancestor_[at]) {
      path_.push_back(at);
    }
    for (const uint32_t at : std::views::reverse(path_)) {
      const uint32_t above = ancestor_[at];
      if (semi_[least_[above]] < semi_[least_[at]]) least_[at] = least_[above];
      ancestor_[at] = ancestor_[above];
    }
    return least_[start];
  }

  std::vector<uint32_t> semi_, ancestor_, dominator_, least_, path_;
};

}  // namespace

DominatorTree::DominatorTree(const Graph& graph, Node root)
    : parent_(graph.size(), kNoNode),
      number_(graph.size(), kNoNode),
      end_(graph.size()),
      depth_(graph.size()) {
  const DepthFirstSearch search(graph, root);
  const Solver solver(graph, search);
  std::vector<uint32_t> sizes(graph.size(), 1);
  for (const Node node : search.postorder) {
    if (node == root) continue;
    parent_[node] = search.preorder[solver.dominator(search.number[node])];
    sizes[parent_[node]] += sizes[node];
  }
  std::vector<Edge> edges;
  preorder_.resize(search.preorder.size());
  // `end_` grows as each child takes its place.
  for (const Node node : std::views::reverse(search.postorder)) {
    number_[node] = 0;
    if (const Node above = parent_[node]; above != kNoNode) {
      edges.push_back({above, node});
      depth_[node] = depth_[above] + 1;
      number_[node] = end_[above];
      end_[above] += sizes[node];
    }
    end_[node] = number_[node] + 1;
    preorder_[number_[node]] = node;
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
