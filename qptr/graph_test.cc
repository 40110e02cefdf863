// Compares dominators and loops with their definitions, on random graphs.

#include "qptr/graph.h"

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "qptr/dominators.h"
#include "qptr/loops.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kSeeds = 400;

Graph RandomGraph(uint32_t seed) {
  std::mt19937 random(seed);
  const uint32_t size = 1 + random() % 12;
  std::vector<Edge> edges(random() % (2 * size + 2));
  for (Edge& edge : edges) edge = {static_cast<Node>(random() % size), 0};
  for (Edge& edge : edges) edge.to = random() % 2 == 0 ? (edge.from + 1) % size : random() % size;
  return {size, std::move(edges)};
}

// What `from` reaches through the nodes that are `allowed`, which it must be itself.
template <typename Allowed>
DepthFirstSearch Within(const Graph& graph, Node from, Allowed allowed) {
  std::vector<Edge> edges;
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Node next : graph.successors(node)) {
      if (allowed(next)) edges.push_back({node, next});
    }
  }
  return {Graph(graph.size(), std::move(edges)), allowed(from) ? from : kNoNode};
}

TEST(Dominators, LieOnEveryPathFromTheRoot) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Graph graph = RandomGraph(seed);
    const DepthFirstSearch all(graph, 0);
    const DominatorTree tree(graph);
    for (Node a = 0; a < graph.size(); ++a) {
      const DepthFirstSearch around = Within(graph, 0, [&](Node node) { return node != a; });
      for (Node b = 0; b < graph.size(); ++b) {
        ASSERT_EQ(tree.Dominates(a, b), all.IsReached(b) && !around.IsReached(b)) << seed;
      }
      for (const Node child : tree.children(a)) {
        ASSERT_EQ(tree.parent(child), a) << seed;
        ASSERT_EQ(tree.depth(child), tree.depth(a) + 1) << seed;
        ASSERT_EQ(tree.preorder()[tree.number(child)], child) << seed;
      }
    }
  }
}

TEST(Dominators, PostDominatorsEndInOneExit) {
  const DominatorTree tree =
      PostDominators(Graph(7, {{0, 1}, {0, 2}, {1, 3}, {2, 3}, {2, 6}, {3, 4}, {3, 5}, {6, 6}}));
  EXPECT_EQ(tree.parent(0), 3U);
  EXPECT_EQ(tree.parent(3), 7U);
  EXPECT_FALSE(tree.IsReached(6));
}

TEST(Loops, HoldTheDescendantsThatReachTheirHeader) {
  uint32_t irreducible = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Graph graph = RandomGraph(seed);
    const DepthFirstSearch all(graph, 0);
    const DominatorTree tree(graph);
    const LoopForest loops(graph);
    bool reducible = true;
    for (const Node header : all.preorder) {
      const auto below = [&](Node node) { return all.IsAncestor(header, node); };
      bool is_header = false;
      for (const Node from : graph.predecessors(header)) is_header |= below(from);
      ASSERT_EQ(loops.IsHeader(header), is_header) << seed;
      if (!is_header) continue;
      for (const Node node : all.preorder) {
        const bool inside = Within(graph, node, below).IsReached(header);
        ASSERT_EQ(loops.Contains(header, node), inside) << seed;
        reducible &= !inside || tree.Dominates(header, node);
      }
    }
    ASSERT_EQ(loops.is_reducible(), reducible) << seed;
    irreducible += reducible ? 0 : 1;
  }
  EXPECT_GT(irreducible, 0U);
}

TEST(Loops, NestDeeperThanAnyStack) {
  constexpr uint32_t kDepth = 100'000;
  std::vector<Edge> edges;
  for (Node node = 1; node < 2 * kDepth; ++node) edges.push_back({node - 1, node});
  for (Node node = 0; node < kDepth; ++node) edges.push_back({2 * kDepth - 1 - node, node});
  const Graph graph(2 * kDepth, std::move(edges));
  EXPECT_EQ(LoopForest(graph).depth(kDepth), kDepth);
  EXPECT_EQ(DominatorTree(graph).depth(kDepth), kDepth);
}

}  // namespace
}  // namespace qptr::ir
