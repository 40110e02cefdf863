// Gives each root an address in one flat space, and finds the root of an address. Internal.
//
// The high word of a root's address is its tag, and the low word is zero. Tags lie between
// 0x40000000 and 0x7fffffff, where no device address has its high word. The buffers of a
// descriptor array have consecutive tags. qptr/flat_addresses.h says more of flat pointers' tags.

#ifndef QPTR_LEGALIZE_TAGS_H_
#define QPTR_LEGALIZE_TAGS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyze/provenance.h"
#include "legalize/buffer_arrays.h"
#include "legalize/homes.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

class Tags {
 public:
  Tags(Builder& builder, const Provenance& provenance, const Homes& homes,
       const BufferArrays& arrays, Reporter& reporter);

  uint32_t Of(Id root);
  uint32_t count() const { return static_cast<uint32_t>(tags_.size()); }
  // Emits the tag less its index into a descriptor array, where that is not one of a few constants.
  Id EmitSelector(Id tag);
  // Emits the buffer of `root` that `words` names, or that at `index` if that is not 0. Any other
  // root is given back.
  Id EmitStart(Id root, const Origins& origins, Id words, Id index = 0);

  // Emits the pointer that is `unit` times the low word of `words` past `start`. Sets `index` to
  // its number among `offsets`.
  Id EmitPointer(Id start, const Offsets& offsets, Id words, uint32_t unit, Id& index);
  Id EmitPointer(Id start, const Offsets& offsets, Id index);

  // With 4-byte pointers, an address in memory or in an integer has its tag above its offset.
  bool is_packed() const { return offset_bits_ != 0; }
  // Converts between two words and a quasi-pointer that only carries them. If `is_signed`, the
  // upper half of the packed offsets lies before the next root.
  Id Pack(Id words);
  Id Unpack(Id pointer, bool is_signed);
  // Reports a pointer that would not survive that.
  void CheckPackable(const Origins& origins, const Instruction& at);

 private:
  uint32_t BindingOf(Id root) const;
  uint32_t NumberBindings(const absl::flat_hash_set<Id>& flowing);
  uint32_t FlatTag(Id root);
  bool IsTooWideToPack(Id root) const;

  Builder& builder_;
  Module& module_;
  const Homes& homes_;
  const BufferArrays& arrays_;
  Reporter& reporter_;
  absl::flat_hash_map<Id, uint32_t> tags_;
  std::array<uint32_t, 4> counts_ = {};    // Of flat tags, by kind.
  std::vector<uint32_t> packed_bindings_;  // In the order of their short tags.
  uint32_t spacing_ = 1;
  uint32_t array_count_ = 0;
  uint32_t offset_bits_ = 0;
  std::vector<bool> too_wide_crowds_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_TAGS_H_
