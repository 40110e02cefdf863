// Recovers what addresses point to, as a graph whose nodes are regions and whose edges are the
// pointers stored in them. The graph has cycles where the data does.
//
// Pointers that flow into one another share a region, and so do those in the same field of one
// region. Each step joins two regions into one, so this ends. Addresses can always be cast, so a
// join too many or too few costs a cast and never a wrong access.

#ifndef QPTR_ANALYZE_REGIONS_H_
#define QPTR_ANALYZE_REGIONS_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyze/places.h"
#include "analyze/recovery.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/disjoint_sets.h"
#include "qptr/id_map.h"
#include "qptr/layout_rules.h"

namespace qptr::ir {

// The type that an address is given.
struct AddressType {
  const Shape* pointee = nullptr;  // Null: nothing is reached through it, and an integer will do.
  Id declared = 0;                 // The qptr.declared that is kept, if any.
  uint32_t region = 0;             // Otherwise its identity.
  uint32_t step = 0;               // The distance to the next pointee in an array of them.
};

// An access relative to its base, without the steps that move the whole pointee.
Site SiteBehindAddress(const Place& place);

// Adds the demands of one access: for its own bytes, and for a vector or matrix that it indexes.
void AddDemands(const Module& module, Shapes& shapes, Demand demand, std::vector<Demand>& demands);

class Regions {
 public:
  Regions(const Module& module, Shapes& shapes, const Places& places, const Roots& roots,
          LayoutRules& rules)
      : module_(module), shapes_(shapes), places_(places), roots_(roots), rules_(rules) {}

  void Connect(const CallGraph& calls);
  // Joins the pointers of a value that is loaded or stored with those of the node that holds it.
  void ConnectStored(Id value, const Shape& value_shape, const Shape& node);
  // What memory should hold for an access: its own shape, with a leaf of its own for a pointer,
  // and a pointer in place of an integer that is used as an address.
  const Shape& ShapeToStore(const Instruction& instruction, const Access& access, bool retypes);

  // These end the joining.
  AddressType TypeOf(Id base);
  AddressType TypeOf(const Shape& pointer_leaf);

 private:
  using Node = uint32_t;

  struct Region {
    std::map<int64_t, Node> pointers;  // By offset.
    absl::InlinedVector<uint32_t, 4> accesses;
    uint32_t step = 0;
    const Shape* pointee = nullptr;
  };

  static Node NodeOf(Id value) { return 2 * value; }
  static Node NodeOf(const Shape& leaf) { return 2 * leaf.index + 1; }
  bool MayBeAddress(Id value) const;
  bool IsAccessed(Node node) const;
  void Join(Node a, Node b);
  void Flow(Node to, Id value);
  void ConnectField(Node region, int64_t offset, Node pointer);
  void ConnectFields(Node region, int64_t offset, const Shape& shape);
  void ConnectAccess(uint32_t position, const Access& access);
  void ConnectPart(Id composite_type, Words indices, Id value);
  void ConnectAlike(const Shape& a, const Shape& b);
  const Shape* DeclaredPointee(Id declared, int depth = 0);
  AddressType TypeOf(Id declared, Node node);
  const Shape& RecoverPointee(Node region);

  const Module& module_;
  Shapes& shapes_;
  const Places& places_;
  const Roots& roots_;
  LayoutRules& rules_;
  DisjointSets sets_;
  IdMap<Region> regions_;
  // The code as it was analyzed. Pointees are recovered when they are first asked for.
  IdMap<Instruction> accesses_;  // By position.
  // The validator counts what a pointer leads to as part of the variable that holds the pointer,
  // whose class may not store such a type. So no new type leads to one.
  const bool has_storage_only_types_ = HasStorageOnlyTypes(module_);
  bool integers_become_addresses_ = false;
  int64_t fuel_ = 1 << 22;  // For walks over types that have no useful size.
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_REGIONS_H_
