#include "qptr/graph.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace qptr::ir {

Lists::Lists(uint32_t count, std::span<const Edge> entries) : words_(count + 1 + entries.size()) {
  words_[0] = count + 1;
  for (const Edge& entry : entries) ++words_[entry.from];
  std::partial_sum(words_.begin(), words_.begin() + count + 1, words_.begin());
  for (const Edge& entry : std::views::reverse(entries)) words_[--words_[entry.from]] = entry.to;
}

Graph::Graph(uint32_t size, std::vector<Edge> edges) : size_(size), successors_(size, edges) {
  for (Edge& edge : edges) std::swap(edge.from, edge.to);
  predecessors_ = Lists(size, edges);
}

DepthFirstSearch::DepthFirstSearch(const Graph& graph, Node root)
    : words_(size_t{5} * graph.size(), kNoNode) {
  std::span<uint32_t> rest(words_);
  for (std::span<uint32_t>* list : {&preorder, &postorder, &parent, &number, &end}) {
    *list = rest.first(graph.size());
    rest = rest.subspan(graph.size());
  }
  std::ranges::fill(end, 0);
  uint32_t entered = 0, left = 0;
  const auto enter = [&](Node node) {
    number[node] = entered;
    preorder[entered++] = node;
    return node;
  };
  // Until a node is left, `end` counts the successors that it has tried.
  for (Node node = root < graph.size() ? enter(root) : kNoNode; node != kNoNode;) {
    const Nodes successors = graph.successors(node);
    if (end[node] == successors.size()) {
      end[node] = entered;
      postorder[left++] = node;
      node = parent[node];
    } else if (const Node next = successors[end[node]++]; !IsReached(next)) {
      parent[next] = std::exchange(node, enter(next));
    }
  }
  preorder = preorder.first(entered);
  postorder = postorder.first(left);
}

}  // namespace qptr::ir
