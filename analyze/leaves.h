// Follows handles, and pointers if asked, through the values that hold them, part by part.

#ifndef QPTR_ANALYZE_LEAVES_H_
#define QPTR_ANALYZE_LEAVES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "qptr/graph.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Whether the type is an image, a sampler, both in one, or an acceleration structure.
inline bool IsHandleType(const Module& module, Id type) {
  const Op op = module.Def(type).op;
  return op == Op::TypeImage || op == Op::TypeSampler || op == Op::TypeSampledImage ||
         op == Op::TypeAccelerationStructureKHR;
}

// A value has one node for each *leaf* of its type: a handle, or a pointer if those are followed.
// Each node has a set of items, whose meaning is the user's, and edges pass them on. An item
// crosses an edge once, so the work is the edges times the size of a set.
class LeafGraph {
 public:
  enum class Follow : uint8_t { kHandles, kHandlesAndPointers };

  // A part of a type with too many leaves to list is one leaf, whose shape is no leaf's.
  static constexpr size_t kMostLeaves = 64;
  // Stands for all items past the most that a set may have.
  static constexpr uint32_t kMany = ~0U;

  struct Range {
    Node first = 0;
    uint32_t count = 0;
  };

  LeafGraph(Module& module, Follow follow, size_t most_items)
      : module_(module), follow_(follow), most_items_(most_items), shapes_(module) {}

  Shapes& shapes() { return shapes_; }
  // In the order of the members.
  std::span<const Field> LeavesOf(const Shape& shape);
  bool HasLeaves(Id type) { return !LeavesOf(shapes_.Of(type)).empty(); }
  // A function's are those of its result.
  Range NodesOf(Id value);
  Node AddNode();

  void Add(Node node, uint32_t item);
  void Add(Range nodes, uint32_t item);
  void Connect(Node to, Node from);
  void Connect(Id to, Range from) { Connect(NodesOf(to), from); }
  // Connects the result of a phi, select, copy or composite instruction. False for any other.
  bool ConnectMove(const Instruction& instruction);

  // Stops early if the module is exhausted.
  void Solve();
  std::span<const uint32_t> ItemsOf(Node node) const { return nodes_[node].items; }

 private:
  struct Set {
    std::vector<uint32_t> items;
    std::vector<Node> successors;
  };

  void Connect(Range to, Range from);
  void ConnectInsert(const Instruction& instruction);
  // The nodes of a part, and whether they stand for nothing else.
  std::pair<Range, bool> Within(Id value, Words indices);

  Module& module_;
  const Follow follow_;
  const size_t most_items_;
  Shapes shapes_;
  IdMap<std::vector<Field>> leaves_;           // By shape.
  IdMap<std::vector<uint32_t>> first_leaves_;  // By shape: of each member of a struct.
  IdMap<Range> ranges_;                        // By value.
  std::vector<Set> nodes_;
  absl::flat_hash_set<std::pair<Node, uint32_t>> known_;
  std::vector<std::pair<Node, uint32_t>> pending_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_LEAVES_H_
