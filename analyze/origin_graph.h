// The nodes and constraints of the provenance analysis, with their transfer functions. Internal.

#ifndef QPTR_ANALYZE_ORIGIN_GRAPH_H_
#define QPTR_ANALYZE_ORIGIN_GRAPH_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyze/provenance.h"
#include "analyze/solver.h"
#include "qptr/id_map.h"

namespace qptr::ir {

class OriginGraph {
 public:
  using Node = uint32_t;

  // The results are left in `origins` and `crowd`.
  OriginGraph(const Roots& roots, std::vector<Origins>& origins, std::vector<Id>& crowd);

  Node AddNodes(uint32_t count);
  void Seed(Node node, const Origins& origins) { Merge(node, origins, {}); }

  // `to` may be `from`, moved by `delta`.
  void Copy(Node to, Node from, Offsets delta = {});
  // `to` is `from` plus or minus `other`, which is among `delta` if it is a plain number.
  void Add(Node to, Node from, Node other, Offsets delta);
  void Subtract(Node to, Node from, Node other, Offsets delta);
  void AlignDown(Node to, Node from, uint32_t alignment);
  // `to` is computed from `from` and `other` in some other way.
  void Blur(Node to, Node from, Node other);
  // `value` is read from, or written to, `size` bytes at `delta` from `pointer`.
  void Load(Node value, Node pointer, Offsets delta, int64_t size);
  // The same for a pointer of two words. Whether it is an address is for its high word to say.
  void LoadPointer(Node value, Node pointer, Offsets delta);
  void Store(Node value, Node pointer, Offsets delta, int64_t size);

  void Solve();

 private:
  struct Constraint {
    enum Kind : uint8_t { kCopy, kAdd, kSubtract, kAlignDown, kBlur, kLowWord, kLoad, kStore };
    Kind kind;
    Node to;  // Of a load or store: the value.
    Node from;
    Node other = 0;
    Offsets delta = {};
    int64_t size = 0;
  };

  // Accesses to places that are not known exactly. Reads and writes have a node each, so that two
  // patterns meet only if they overlap.
  struct Pattern {
    Offsets offsets;
    int64_t size;
    Node read;
    Node written;
  };

  // The contents of a group of local roots.
  struct Memory {
    absl::flat_hash_map<int64_t, Node> words;  // By offset.
    std::vector<int64_t> word_offsets;         // The same keys, in an order that does not vary.
    std::vector<Pattern> patterns;
  };

  void Constrain(const Constraint& constraint);
  void Transfer(const Constraint& constraint);
  void TransferSum(const Constraint& sum);
  void TransferAccess(const Constraint& access);
  void Merge(Node node, const Origins& origins, const Offsets& delta);
  void JoinCrowd(Id root);
  void Connect(Node to, Node from);  // Copies once, for an access that is solved again and again.
  Node WordCell(Id group, int64_t offset);
  Pattern PatternCell(Id group, Offsets offsets, int64_t size);

  const Roots& roots_;
  std::vector<Origins>& origins_;
  std::vector<Id>& crowd_;
  Solver<Constraint> solver_;
  std::vector<uint8_t> changes_;  // By node, for widening.
  std::vector<bool> in_crowd_;    // By root.
  size_t connected_crowd_ = 0;
  Node crowd_read_ = 0;
  Node crowd_written_ = 0;
  IdMap<Memory> memories_;
  absl::flat_hash_set<std::pair<Node, Node>> edges_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_GRAPH_H_
