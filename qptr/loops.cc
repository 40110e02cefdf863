#include "qptr/loops.h"

#include <ranges>
#include <utility>

#include "qptr/disjoint_sets.h"

namespace qptr::ir {
namespace {

// Lists each edge that is no back edge under the last common ancestor of its ends.
Lists ByCommonAncestor(const Graph& graph, const DepthFirstSearch& search,
                       std::vector<Edge>& edges) {
  std::vector<Edge> entries;
  DisjointSets left;  // A node that the search has left goes with its parent.
  for (const Node node : search.postorder) {
    for (const Node next : graph.successors(node)) {
      if (search.IsAncestor(next, node)) continue;
      entries.push_back({left.Find(next), static_cast<uint32_t>(edges.size())});
      edges.push_back({node, next});
    }
    if (search.parent[node] != kNoNode) left.Join(search.parent[node], node);
  }
  return {graph.size(), entries};
}

}  // namespace

// Tarjan's search back from each header, inner loops first. As Ramalingam showed, an edge matters
// only to headers above both its ends, and is followed once if it is held back until then.
LoopForest::LoopForest(const Graph& graph, Node root)
    : innermost_(graph.size(), kNoNode), outer_(graph.size(), kNoNode) {
  const DepthFirstSearch search(graph, root);
  std::vector<Edge> edges;
  const Lists held = ByCommonAncestor(graph, search, edges);
  // Linked lists of the edges into each node, or into the loop that it heads.
  std::vector<uint32_t> first(graph.size(), kNoNode), next(edges.size());
  DisjointSets loops;
  std::vector<Node> pending;
  for (const Node header : std::views::reverse(search.preorder)) {
    for (const uint32_t edge : held[header]) {
      const Node entered = loops.Find(edges[edge].to);
      is_reducible_ &= entered == edges[edge].to;
      next[edge] = std::exchange(first[entered], edge);
    }
    for (const Node from : graph.predecessors(header)) {
      if (search.IsReached(from) && search.IsAncestor(header, from)) pending.push_back(from);
    }
    if (!pending.empty()) innermost_[header] = header;
    while (!pending.empty()) {
      const Node member = loops.Find(pending.back());
      pending.pop_back();
      if (member == header) continue;
      (IsHeader(member) ? outer_ : innermost_)[member] = header;
      loops.Join(header, member);
      for (uint32_t edge = first[member]; edge != kNoNode; edge = next[edge]) {
        pending.push_back(edges[edge].from);
      }
    }
  }
  Number(search);
}

void LoopForest::Number(const DepthFirstSearch& search) {
  const auto top = static_cast<Node>(innermost_.size());
  std::vector<Edge> nesting;
  for (const Node node : std::views::reverse(search.postorder)) {
    if (IsHeader(node)) nesting.push_back({outer_[node] == kNoNode ? top : outer_[node], node});
  }
  DepthFirstSearch tree(Graph(top + 1, std::move(nesting)), top);
  headers_.assign(tree.preorder.begin() + 1, tree.preorder.end());
  number_ = std::move(tree.number);
  end_ = std::move(tree.end);
  depth_.resize(top + 1);
  for (const Node header : headers_) depth_[header] = depth_[tree.parent[header]] + 1;
}

}  // namespace qptr::ir
