// Which shapes a storage class may hold, under the target's block layout rules.

#ifndef QPTR_QPTR_LAYOUT_RULES_H_
#define QPTR_QPTR_LAYOUT_RULES_H_

#include <cstdint>
#include <vector>

#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Whether the module may store a narrow type that it cannot compute with. OpBitcast then takes no
// pointer that leads to one.
bool HasStorageOnlyTypes(const Module& module);

class LayoutRules {
 public:
  enum Packing : uint8_t {
    kImplicit,  // The driver lays it out.
    kAny,       // Explicit, with no rule on where things lie.
    kScalar,
    kBase,      // std430
    kExtended,  // std140
  };

  // `is_block` says that Uniform memory is a BufferBlock, or that Workgroup memory is a Block.
  LayoutRules(const Module& module, const Target& target, StorageClass storage, bool is_block);

  // Lets through what spirv-val does and Vulkan does not: a member in the padding of a row-major
  // matrix or after a specialized array, and a straddling vector in a runtime array.
  void TolerateAsValidator() { is_tolerant_ = true; }
  // For memory that an instruction needs to be narrow, whatever the module declares.
  void AllowNarrowTypes() { has_8_bit_ = has_16_bit_integers_ = has_16_bit_floats_ = true; }

  bool is_explicit() const { return packing_ != kImplicit; }
  // The size of the smallest array element that has no padding: 16 in std140, else 4.
  uint32_t carrier_size() const { return packing_ == kExtended ? 16 : 4; }

  // Whether a struct that starts a block may have `shape` as its member at `offset`.
  bool Allows(const Shape& shape, int64_t offset = 0);
  // Behind an address or an untyped pointer, the validator checks an aggregate as if it started a
  // block, wherever it lies. Says whether it passes.
  bool AllowsAlone(const Shape& shape);
  // The least offset of a member that follows `field`.
  int64_t End(const Field& field);

 private:
  struct Placement {
    bool known = false;
    uint16_t starts = 0;  // Bit n: it may start n bytes into a 16-byte slot. None: it is illegal.
    uint32_t alignment = 1;
    int64_t size = 0;
  };

  Placement Place(const Shape& shape);
  Placement PlaceVector(const Shape& component, uint32_t count) const;
  Placement PlaceElements(Placement element, uint32_t count, uint32_t stride) const;
  Placement PlaceStruct(const Shape& shape);
  bool AllowsLeaf(const Shape& leaf) const;
  uint32_t MemberAlignment(const Shape& shape);
  bool IsPadded() const { return packing_ == kBase || packing_ == kExtended; }

  Packing packing_ = kImplicit;
  bool relaxed_ = false;
  bool is_tolerant_ = false;
  bool has_8_bit_ = false;
  bool has_16_bit_integers_ = false;
  bool has_16_bit_floats_ = false;
  std::vector<Placement> placements_;  // By shape.
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_LAYOUT_RULES_H_
