#include "structure/forward_dominators.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "qptr/dominators.h"
#include "qptr/graph.h"

namespace qptr::ir::structure {
namespace {

// Each node has one or two ways in from the `reach` nodes before it.
Graph RandomForwardGraph(uint32_t size, uint32_t reach, std::mt19937& random) {
  std::vector<Edge> edges;
  for (Node to = 1; to < size; ++to) {
    for (uint32_t ways = random() % 4 == 0 ? 2 : 1; ways > 0; --ways)
      edges.push_back({static_cast<Node>(to - 1 - random() % std::min(to, reach)), to});
  }
  return {size, edges};
}

TEST(ForwardDominators, AgreeWithTheGeneralTreeAndIgnoreBackEdges) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const Graph graph = RandomForwardGraph(1 + seed, 1 + seed % 7, random);
    const DominatorTree expected(graph);
    ForwardDominators found(graph.size());
    for (Node node = 0; node < graph.size(); ++node) {
      found.Visit(node);
      for (const Node next : graph.successors(node)) found.AddEdge(node, next);
      found.AddEdge(node, found.AncestorAt(node, found.depth(node) / 2));
    }
    found.Number();
    for (Node node = 0; node < graph.size(); ++node) {
      ASSERT_EQ(found.parent(node), expected.parent(node)) << "seed " << seed;
      for (Node other = 0; other < graph.size(); ++other) {
        const bool dominates = expected.Dominates(other, node);
        ASSERT_EQ(found.Dominates(other, node), dominates) << "seed " << seed;
        ASSERT_EQ(found.AncestorAt(node, found.depth(other)) == other, dominates)
            << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace qptr::ir::structure
