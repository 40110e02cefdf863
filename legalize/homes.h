// Where each root lives once pointers flow. Internal.

#ifndef QPTR_LEGALIZE_HOMES_H_
#define QPTR_LEGALIZE_HOMES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analyze/places.h"
#include "analyze/provenance.h"
#include "analyze/roots.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

// The local roots that are accessed through a crowd are pooled into one variable, so that an offset
// tells them apart. No other class is: what is shared keeps its size, and its own atomics.
//
// A Function variable that another function reaches becomes Private: nothing recurses, so it has
// one instance at a time.
class Homes {
 public:
  Homes(Builder& builder, const Roots& roots, const Places& places, const Provenance& provenance,
        Reporter& reporter);

  // The targets, with the pool in place of the roots in it. The first costs as much as it gives,
  // and the second gives nothing unless they are few.
  Targets TargetsOf(const Origins& origins) const;
  std::optional<Targets> FewTargetsOf(const Origins& origins) const;
  bool MayPrecedeTarget(const Origins& origins) const;

  // The target, or its place in the pool.
  PointerTarget AtHome(const PointerTarget& target) const;
  // The root that has the bytes of `root`.
  Id HomeOf(Id root) const { return offsets_.contains(root) ? pool_.id : root; }
  const Root& RootOf(Id id) const { return id == pool_.id ? pool_ : *roots_.Find(id); }

  // Makes sure that `function`, or any function if it is 0, can name `root`.
  void Reach(Id root, Id function, const Instruction& at);
  // Edits the globals, and adds the stores of the initializers that had to move.
  void Finish();

 private:
  void Pool(const Places& places);
  int64_t PoolStack(const Targets& crowded, const absl::flat_hash_set<Id>& typed_groups);
  Targets Pooled(Targets targets) const;
  void Summarize();
  bool Moves(Id root) const;

  Builder& builder_;
  Module& module_;
  const Roots& roots_;
  const Provenance& provenance_;
  Reporter& reporter_;
  Root pool_;
  IdMap<int64_t> offsets_;          // In the pool.
  std::vector<Targets> summaries_;  // By crowd: its pooled targets, if they are few.
  absl::flat_hash_set<Id> promoted_groups_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_HOMES_H_
