#include "qptr/graph.h"

#include <numeric>
#include <ranges>
#include <utility>

namespace qptr::ir {

Lists::Lists(uint32_t count, std::span<const Edge> entries)
    : starts_(count + 1), items_(entries.size()) {
  for (const Edge& entry : entries) ++starts_[entry.from];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const Edge& entry : std::views::reverse(entries)) items_[--starts_[entry.from]] = entry.to;
}

Graph::Graph(uint32_t size, std::vector<Edge> edges) : size_(size), successors_(size, edges) {
  for (Edge& edge : edges) std::swap(edge.from, edge.to);
  predecessors_ = Lists(size, edges);
}

DepthFirstSearch::DepthFirstSearch(const Graph& graph, Node root)
    : parent(graph.size(), kNoNode), number(graph.size(), kNoNode), end(graph.size()) {
  if (root >= graph.size()) return;
  preorder.reserve(graph.size());
  postorder.reserve(graph.size());
  number[root] = 0;
  preorder.push_back(root);
  // Until a node is left, `end` counts the successors that it has tried.
  for (Node node = root; node != kNoNode;) {
    const Nodes successors = graph.successors(node);
    if (end[node] == successors.size()) {
      end[node] = preorder.size();
      postorder.push_back(node);
      node = parent[node];
    } else if (const Node next = successors[end[node]++]; !IsReached(next)) {
      number[next] = preorder.size();
      preorder.push_back(next);
      parent[next] = std::exchange(node, next);
    }
  }
}

}  // namespace qptr::ir
