// Gives values their nodes in the provenance analysis, and moves them whole. Internal.
//
// A value has a node for each scalar, and the elements of an array share theirs. A *large* value,
// which would have too many, is followed as a pointer to memory that has its bytes. That is as
// exact, and costs only what is read from it.

#ifndef QPTR_ANALYZE_ORIGIN_VALUES_H_
#define QPTR_ANALYZE_ORIGIN_VALUES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/offsets.h"
#include "analyze/origin_graph.h"
#include "analyze/origin_memory.h"
#include "analyze/roots.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

class OriginValues {
 public:
  using Node = OriginGraph::Node;

  struct Nodes {
    Node first = 0;
    uint8_t count = 0;
    // Then the one node is for all its scalars together, and the next points to its bytes.
    bool is_large = false;
    bool is_repeat = false;  // They are an earlier value's, whose constraints serve both.
  };

  // Where a value lies in memory.
  struct Where {
    Node pointer;
    int64_t offset = 0;
    uint32_t alignment = 1;  // Zero: each scalar has its own.
  };

  OriginValues(const Module& module, const Roots& roots, Shapes& shapes, OriginGraph& graph,
               OriginMemory& memory);

  Nodes Of(Id value) const { return value < nodes_.size() ? nodes_[value] : Nodes(); }
  bool has_large() const { return has_large_; }
  // The rule that makes a scalar of two words.
  const OriginRule& combine() const { return combine_; }
  // A node with what any scalar of `value` may be.
  Node Any(Id value);

  void Seed(Id value, NodeFacts facts);
  // Every scalar of `value` may be what `node` is.
  void Fill(Id value, Node node);
  // `kind` is kCopy or kChoose.
  void Copy(Id to, Id from, OriginRule::Kind kind = OriginRule::kCopy);
  void Extract(Id part, Id composite, Words indices);
  void Insert(Id composite, Words indices, Id part);

  void Read(Id value, const Shape& shape, const Where& where);
  void Write(Id value, const Shape& shape, const Where& where);
  void WriteScalar(Node value, uint32_t size, const Where& where, const Offsets& offsets = {});
  // A node that points to new memory, and the name of that memory.
  Node NewMemory(Id& name);

 private:
  struct Part {
    Offsets offsets;
    uint32_t size;
  };

  struct Parts {
    std::vector<Part> parts;
    std::vector<uint8_t> firsts;  // Of each member or component, if they have nodes of their own.
    bool is_large = false;
  };

  void NumberNodes(const Roots& roots);
  Nodes CountNodes(Id type);
  void ReadLargeValues();
  const Parts& PartsOf(const Shape& shape);
  const Shape& ShapeOf(Id value) { return shapes_.Of(module_.TypeOf(value)); }
  void Copy(Nodes to, Nodes from, OriginRule::Kind kind);
  Nodes Within(Id value, Words indices);
  int64_t OffsetWithin(Id value, Words indices);
  Node Moved(const Where& where);
  Node OwnBytes(Id large);
  void MoveAlike(const Where& to, const Shape& to_shape, const Where& from,
                 const Shape& from_shape);

  const Module& module_;
  Shapes& shapes_;
  OriginGraph& graph_;
  OriginMemory& memory_;
  OriginRule combine_;
  std::vector<Nodes> nodes_;  // By id.
  IdMap<Parts> parts_;        // By shape.
  IdMap<Node> own_bytes_;     // Of the large values that are put together.
  Id next_memory_;
  bool has_large_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_VALUES_H_
