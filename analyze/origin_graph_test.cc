#include "analyze/origin_graph.h"

#include <vector>

#include "gtest/gtest.h"

namespace qptr::ir {
namespace {

class OriginGraphTest : public testing::Test {
 protected:
  using Node = OriginGraph::Node;

  Node Variable(Id id, StorageClass storage = StorageClass::Function) {
    roots_.Add({.id = id, .storage = storage});
    return Seeded({.targets = {{id, {}}}});
  }
  Node Seeded(const Origins& origins) {
    const Node node = graph_.AddNodes(1);
    graph_.Seed(node, origins);
    return node;
  }

  Roots roots_;
  std::vector<Origins> origins_;
  std::vector<Id> crowd_;
  OriginGraph graph_{roots_, origins_, crowd_};
};

TEST_F(OriginGraphTest, ALoopEndsWithAnOpenRun) {
  const Node cursor = Seeded({});
  graph_.Copy(cursor, Variable(1), Offsets::Exactly(8));
  graph_.Copy(cursor, cursor, Offsets::Exactly(4));
  graph_.Solve();
  EXPECT_EQ(origins_[cursor].targets,
            (std::vector<PointerTarget>{{1, Offsets::Exactly(8) + Offsets::Run(4, 0)}}));
}

TEST_F(OriginGraphTest, TooManyTargetsBecomeTheCrowd) {
  const Node pointer = Seeded({});
  for (Id id = 1; id <= kMostTargets + 1; ++id) graph_.Copy(pointer, Variable(id));
  graph_.Solve();
  EXPECT_TRUE(origins_[pointer].Has(Origins::kCrowd));
  EXPECT_EQ(crowd_.size(), kMostTargets + 1);
}

TEST_F(OriginGraphTest, LocalMemoryKeepsAPointerApartFromItsLength) {
  const Node slices = Variable(1);
  const Offsets any_slice = Offsets::Run(16, 4);
  graph_.Store(Variable(2), slices, any_slice, 8);
  graph_.Store(Seeded({.flags = Origins::kNumber}), slices, any_slice + Offsets::Exactly(8), 4);
  const Node loaded = Seeded({});
  graph_.Load(loaded, slices, Offsets::Exactly(32), 8);
  graph_.Solve();
  EXPECT_EQ(origins_[loaded].targets, (std::vector<PointerTarget>{{2, {}}}));
  EXPECT_FALSE(origins_[loaded].MayBeAddress());
}

TEST_F(OriginGraphTest, WhatABufferHoldsIsAnAddress) {
  const Node loaded = Seeded({});
  graph_.Load(loaded, Variable(1, StorageClass::StorageBuffer), {}, 8);
  graph_.Solve();
  EXPECT_TRUE(origins_[loaded].MayBeAddress());
  EXPECT_FALSE(origins_[loaded].IsLogical());
}

TEST_F(OriginGraphTest, TheDifferenceOfTwoPointersIsANumber) {
  const Node pointer = Variable(1);
  const Node difference = Seeded({});
  graph_.Subtract(difference, pointer, pointer, Offsets::MultiplesOf(1));
  graph_.Solve();
  EXPECT_EQ(origins_[difference].flags, Origins::kNumber);
  EXPECT_FALSE(origins_[difference].IsLogical());
}

}  // namespace
}  // namespace qptr::ir
