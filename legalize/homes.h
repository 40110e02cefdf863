// Where each root lives once pointers flow, and how a pointer in two words names it. Internal.

#ifndef QPTR_LEGALIZE_HOMES_H_
#define QPTR_LEGALIZE_HOMES_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"

namespace qptr::ir {

using Targets = std::vector<PointerTarget>;

// The largest number of bytes that the low word of such a pointer can count in, outside memory.
uint32_t UnitOf(const Origins& origins, const Targets& targets);

// The local roots of the crowd are pooled into one variable, so that an offset tells them apart.
// A Function variable that another function reaches becomes Private: nothing recurses, so it has
// one instance at a time.
class Homes {
 public:
  Homes(Builder& builder, const Roots& roots, const Provenance& provenance, Reporter& reporter);

  // The targets, with pools in place of the roots in them. The result lives as long as this does.
  const Targets& TargetsOf(const Origins& origins);
  const Root& RootOf(Id id) const;

  // Makes sure that `function`, or any function if it is 0, can name `root`.
  void Reach(Id root, Id function, const Instruction& at);
  // Whether `root` is no longer defined where it was.
  bool Moves(Id root) const;
  // Edits the globals, and adds the stores of the initializers that had to move.
  void Finish();

  // The high word of a pointer into `root`. Those of a descriptor array count up from it.
  uint32_t Tag(Id root);
  Id EmitTag(Id root, const Place& place);
  // Emits the tag with the index of a descriptor taken out.
  Id EmitSelector(Id tag);
  // Emits the pointer to where `words` points, given that it is into `target`. Sets `index`.
  Id EmitPointer(const PointerTarget& target, Id words, uint32_t unit, Id& index);
  Id EmitPointer(Id start, const Offsets& offsets, Id index);
  uint32_t tag_count() const { return static_cast<uint32_t>(tags_.size()); }

  // Converts between two words and a quasi-pointer that only carries them through memory.
  Id Pack(Id words);
  Id Unpack(Id pointer);
  // Whether a pointer with these origins survives that under the pointer model.
  void CheckPackable(const Origins& origins, const Instruction& at);

 private:
  struct Home {
    Id pool = 0;
    int64_t offset = 0;
  };

  void Pool(StorageClass storage);
  Targets Pooled(Targets targets) const;
  bool IsTooWideToPack(const Targets& targets) const;

  Builder& builder_;
  Module& module_;
  const Roots& roots_;
  const Provenance& provenance_;
  Reporter& reporter_;
  std::vector<Root> pools_;
  IdMap<Home> homes_;
  absl::flat_hash_set<Id> promoted_groups_;
  absl::flat_hash_map<Id, uint32_t> tags_;
  uint32_t array_tags_ = 0;
  uint32_t packed_offset_bits_ = 0;
  Targets crowd_;
  bool is_crowd_too_wide_ = false;
  std::deque<Targets> pooled_targets_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_HOMES_H_
