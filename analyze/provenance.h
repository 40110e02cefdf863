// Finds the allocations that each pointer may point into, and at which offsets.
//
// One worklist solver runs over the whole module, and follows pointers through phis, calls,
// composite values, integers and memory. On every run each scalar lies within its facts, which
// analyze/origins.h describes. So an access through a pointer with no target and no address is
// never made. That holds under each model, which docs/provenance.md describes.

#ifndef QPTR_ANALYZE_PROVENANCE_H_
#define QPTR_ANALYZE_PROVENANCE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/crowds.h"
#include "analyze/offsets.h"
#include "analyze/origins.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/options.h"
#include "qptr/shape.h"

namespace qptr::ir {

class Provenance {
 public:
  // Under the module's own model, or under the one that is given.
  Provenance(const Module& module, const CallGraph& calls, const Roots& roots);
  Provenance(const Module& module, const CallGraph& calls, const Roots& roots,
             ProvenanceModel model);

  // Of a pointer or a scalar; for a function, of its result in any call.
  const Origins& Of(Id value) const {
    return origins_[value < first_node_.size() ? first_node_[value] : 0];
  }
  // Of each scalar of a value. An array's elements count once. A value with very many has one
  // entry for them all, and if it is stored, one more for each word that may be logical.
  std::span<const Origins> OfParts(Id value) const;
  // The roots of all pointers that have too many to list.
  const std::vector<Id>& crowd() const { return crowd_; }
  // The offsets hold if every allocation starts at a multiple of this.
  uint32_t alignment() const { return alignment_; }
  // False if the work passed the module's limit on growth. Any value may then be anything.
  bool is_solved() const { return is_solved_; }

  // Internal: exactly which targets the origins with kCrowd have.
  const Crowds& crowds() const { return crowds_; }
  // Internal: what `alignment` asks of one root, or 0.
  uint32_t AlignmentOf(Id root) const { return alignments_.ValueOr(root); }
  // Internal: leaves a scalar an address only if `other`, of the same module, has it so too.
  void KeepAddressesOf(const Provenance& other);

 private:
  void ListCrowd();

  std::vector<Origins> origins_;  // By node. Node 0 is never defined.
  std::vector<uint32_t> first_node_;
  std::vector<uint8_t> node_count_;
  IdMap<std::vector<Origins>> stored_parts_;  // Of the values with very many.
  Crowds crowds_;
  std::vector<Id> crowd_;
  IdMap<uint32_t> alignments_;
  uint32_t alignment_ = 4;
  bool is_solved_ = true;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PROVENANCE_H_
