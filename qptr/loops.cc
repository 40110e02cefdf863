#include "qptr/loops.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "qptr/disjoint_sets.h"

namespace qptr::ir {
namespace {

using Pending = absl::InlinedVector<Node, 32>;

// Adds the nodes from which an edge goes back to `header`.
void AddLatches(const Graph& graph, const DepthFirstSearch& search, Node header, Pending& pending) {
  for (const Node from : graph.predecessors(header)) {
    if (search.IsReached(from) && search.IsAncestor(header, from)) pending.push_back(from);
  }
}

// Tarjan's search back from each header, inner loops first. Calls `claim(Node member, Node header)`
// for each header, and then for the nodes and the inner loops directly in its loop. Stops and gives
// false at a loop with another entry.
template <typename Claim>
bool FindNaturalLoops(const Graph& graph, const DepthFirstSearch& search, Claim claim) {
  DisjointSets loops;
  Pending pending;
  for (const Node header : std::views::reverse(search.preorder)) {
    AddLatches(graph, search, header, pending);
    if (!pending.empty()) claim(header, header);
    while (!pending.empty()) {
      const Node member = loops.Find(pending.back());
      pending.pop_back();
      if (member == header || !search.IsReached(member)) continue;
      if (!search.IsAncestor(header, member)) return false;
      claim(member, header);
      loops.Join(header, member);
      for (const Node from : graph.predecessors(member)) pending.push_back(from);
    }
  }
  return true;
}

// Lists each edge that is no back edge under the last common ancestor of its ends.
Lists ByCommonAncestor(const Graph& graph, const DepthFirstSearch& search,
                       std::vector<Edge>& edges) {
  std::vector<Edge> entries;
  entries.reserve(size_t{2} * graph.size());
  edges.reserve(entries.capacity());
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

// The same for any graph. As Ramalingam showed, an edge matters only to headers above both its
// ends, and is followed once if it is held back until then.
template <typename Claim>
void FindAnyLoops(const Graph& graph, const DepthFirstSearch& search, Claim claim) {
  std::vector<Edge> edges;
  const Lists held = ByCommonAncestor(graph, search, edges);
  // Linked lists of the edges into each node, or into the loop that it heads.
  std::vector<uint32_t> first(graph.size(), kNoNode), next(edges.size());
  DisjointSets loops;
  Pending pending;
  for (const Node header : std::views::reverse(search.preorder)) {
    for (const uint32_t edge : held[header]) {
      const Node entered = loops.Find(edges[edge].to);
      next[edge] = std::exchange(first[entered], edge);
    }
    AddLatches(graph, search, header, pending);
    if (!pending.empty()) claim(header, header);
    while (!pending.empty()) {
      const Node member = loops.Find(pending.back());
      pending.pop_back();
      if (member == header) continue;
      claim(member, header);
      loops.Join(header, member);
      for (uint32_t edge = first[member]; edge != kNoNode; edge = next[edge]) {
        pending.push_back(edges[edge].from);
      }
    }
  }
}

}  // namespace

LoopForest::LoopForest(const Graph& graph, Node root) : nodes_(graph.size()) {
  const DepthFirstSearch search(graph, root);
  bool has_loops = false;
  const auto claim = [&](Node member, Node header) {
    (IsHeader(member) ? nodes_[member].outer : nodes_[member].innermost) = header;
    has_loops = true;
  };
  is_reducible_ = FindNaturalLoops(graph, search, claim);
  if (!is_reducible_) {
    std::ranges::fill(nodes_, Entry());
    FindAnyLoops(graph, search, claim);
  }
  if (has_loops) Number(search);
}

void LoopForest::Number(const DepthFirstSearch& search) {
  // First `end` counts the loops within each, and then it grows as each takes its place.
  uint32_t count = 0;
  for (const Node node : search.postorder) {
    if (!IsHeader(node)) continue;
    ++count;
    ++nodes_[node].end;
    if (outer(node) != kNoNode) nodes_[outer(node)].end += nodes_[node].end;
  }
  headers_.resize(count);
  Entry top;
  for (const Node node : std::views::reverse(search.postorder)) {
    if (!IsHeader(node)) continue;
    Entry& loop = nodes_[node];
    Entry& around = loop.outer == kNoNode ? top : nodes_[loop.outer];
    loop.depth = around.depth + 1;
    loop.number = std::exchange(around.end, around.end + loop.end);
    loop.end = loop.number + 1;
    headers_[loop.number] = node;
  }
}

}  // namespace qptr::ir
