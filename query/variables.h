// The memories that pointers can point into, and which of them may be one.

#ifndef QPTR_QUERY_VARIABLES_H_
#define QPTR_QUERY_VARIABLES_H_

#include <cstdint>
#include <vector>

#include "api/analysis.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"
#include "query/listing.h"
#include "query/names.h"

namespace qptr::query {

class Variables {
 public:
  struct Traits {
    uint32_t number = 0;  // In `all()`.
    ir::StorageClass storage = ir::StorageClass::Function;
    ir::Id function = 0;
    ir::Id home = 0;  // One of those that start at the same byte, as on one binding.
    bool shares_home = false;
    bool is_given = false;    // An argument that its caller may point anywhere,
    bool is_unused = false;   // though nothing calls its function.
    bool is_buffer = false;   // Bound to a descriptor.
    bool is_in_heap = false;  // Of descriptors.
    bool is_exposed = false;  // The host or another module may learn its address.
    bool is_aliased = false;
    bool overlaps_itself = false;  // It stands for several buffers, which may overlap.
    bool is_restrict = false;
    bool has_moving_parts = false;  // Its offsets are those of specialization constants' defaults.
  };

  Variables(const ir::Module& lowered, const Listing& listing, const Names& names);

  // Takes the sizes of the locals that flattening has found too small.
  void Grow(const ir::Module& flat);
  void Expose(ir::Id variable) { traits_[variable].is_exposed = true; }

  const std::vector<analysis::Variable>& all() const { return all_; }
  // Null if it is none.
  const analysis::Variable* Find(ir::Id id) const {
    return traits_.contains(id) ? &all_[TraitsOf(id).number] : nullptr;
  }

  // These take variables.
  const Traits& TraitsOf(ir::Id variable) const { return *traits_.Find(variable); }
  // Whether it may share any bytes with another variable.
  bool MayShare(ir::Id variable) const;
  // Whether two with different homes may overlap, at any distance. With `is_live`, only
  // runs of entry points count.
  bool MayOverlap(ir::Id a, ir::Id b, bool is_live) const;
  bool MayLieAtAddress(ir::Id variable) const;

 private:
  void Add(const ir::Module& lowered, ir::Shapes& shapes, const Listing& listing, ir::Id id);
  void FindHomes(const ir::Module& lowered);

  const bool is_library_;
  std::vector<analysis::Variable> all_;
  ir::IdMap<Traits> traits_;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_VARIABLES_H_
