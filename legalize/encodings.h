// The integers that stand for logical pointers, and the conversions between them. Internal.
//
// A pointer means its flat address: 64 bits, with carries. Each other encoding leaves out what the
// facts already say, and so can be turned back into that address.

#ifndef QPTR_LEGALIZE_ENCODINGS_H_
#define QPTR_LEGALIZE_ENCODINGS_H_

#include <cstdint>
#include <optional>

#include "analyze/places.h"
#include "analyze/provenance.h"
#include "legalize/buffer_arrays.h"
#include "legalize/editing.h"
#include "legalize/homes.h"
#include "legalize/tags.h"
#include "qptr/builder.h"

namespace qptr::ir {

// What stands for a logical pointer that is not derived from another.
struct Encoding {
  enum Kind : uint8_t {
    kRoot,
    kFixed,  // Nothing: it has one place.
    kIndex,  // Its number among the offsets of its one target.
    kPair,   // An offset with a sign, in `unit`s, and the tag. Steps need no carry.
    kFlat,   // The address in two words, which may be null, a number or a device's address.
  };

  bool HasWords() const { return kind >= kPair; }

  Kind kind = kRoot;
  bool is_accessed = false;
  bool is_near = false;  // It is chosen among null and places near its targets.
  uint32_t unit = 1;
  Id type = 0;
  Id value = 0;
  Id index = 0;                         // Into the offsets of `target`, once that is computed.
  std::optional<PointerTarget> target;  // Set if accesses need no dispatch.
};

class Encodings {
 public:
  Encodings(Builder& builder, const Places& places, const Provenance& provenance,
            const Homes& homes, const BufferArrays& arrays, Tags& tags, bool checks_bounds)
      : builder_(builder),
        module_(builder.module()),
        places_(places),
        provenance_(provenance),
        homes_(homes),
        arrays_(arrays),
        tags_(tags),
        checks_bounds_(checks_bounds) {}

  void AddRoots(const Roots& roots);
  // Chooses the cheapest one that is exact, for a pointer that has targets.
  const Encoding& Choose(const Instruction& definition);

  // Null for a pointer with no target.
  Encoding* Of(Id base) { return encodings_.Find(base); }
  Encoding* Behind(Id pointer) { return Of(places_.Base(pointer)); }

  // Each emits `pointer` in some way: as its flat address, as one that it flows into, as a
  // quasi-pointer that only carries its address, and as an access needs it to find its place.
  Id Flat(Id pointer);
  Id As(Id pointer, const Encoding& other);
  Id Carried(Id pointer) { return tags_.Pack(Flat(pointer)); }
  Id ForAccess(Id pointer, uint32_t& unit);
  // The inverse of `Carried`, for a pointer with the facts of `like`.
  Id Uncarried(Id carrier, Id like);

  // These give the result of OpPtrEqual or OpPtrNotEqual, and of qptr.difference.
  Id Compare(const Instruction& comparison);
  Id Subtract(const Instruction& difference);

  // Whether the offsets alone tell two pointers apart.
  bool ShareTheirRoot(Id a, Id b);
  // The low word of the address.
  Linear OffsetOf(const Place& place);

 private:
  std::optional<PointerTarget> SoleTarget(const Origins& origins) const;
  uint32_t UnitOf(const Origins& origins) const;
  bool IsNull(Id pointer) const;
  bool StaysNear(const Place& place);
  bool BothMayBePacked(const Instruction& user) const;
  Id TagOf(const Place& place);
  Id Pair(const Place& place, uint32_t unit);
  Id Join(Id low, Id high);
  Id WithCarries(Place place);
  Id WithSign(const Place& place, const Origins& origins);

  Builder& builder_;
  Module& module_;
  const Places& places_;
  const Provenance& provenance_;
  const Homes& homes_;
  const BufferArrays& arrays_;
  Tags& tags_;
  const bool checks_bounds_;
  IdMap<Encoding> encodings_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_ENCODINGS_H_
