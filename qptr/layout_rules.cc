#include "qptr/layout_rules.h"

#include <algorithm>
#include <bit>

namespace qptr::ir {
namespace {

constexpr uint16_t kAnywhere = 0xFFFF;

// Where a whole may start, so that its part at `offset` starts at one of `starts`.
uint16_t Before(uint16_t starts, int64_t offset) {
  return std::rotr(starts, static_cast<int>(offset % 16));
}

}  // namespace

bool HasStorageOnlyTypes(const Module& module) {
  using enum Capability;
  const bool stores_bytes =
      module.Has(StorageBuffer8BitAccess) || module.Has(UniformAndStorageBuffer8BitAccess);
  const bool stores_halves =
      module.Has(StorageBuffer16BitAccess) || module.Has(UniformAndStorageBuffer16BitAccess);
  return (stores_bytes && !module.Has(Int8)) ||
         (stores_halves && (!module.Has(Int16) || !module.Has(Float16)));
}

LayoutRules::LayoutRules(const Module& module, const Target& target, StorageClass storage,
                         bool is_block)
    : relaxed_(target.relaxed_block_layout) {
  using enum Capability;
  const auto has_narrow = [&](Capability bytes, Capability halves) {
    has_8_bit_ |= module.Has(bytes);
    has_16_bit_floats_ = has_16_bit_integers_ |= module.Has(halves);
  };
  bool scalar = target.scalar_block_layout;
  packing_ = kBase;
  if (storage == StorageClass::PushConstant) {
    has_narrow(StoragePushConstant8, StoragePushConstant16);
  } else if (storage == StorageClass::Uniform && !is_block) {
    has_narrow(UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess);
    if (!target.uniform_buffer_standard_layout) packing_ = kExtended;
  } else if (IsBufferClass(storage) || storage == StorageClass::PhysicalStorageBuffer) {
    has_narrow(UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess);
    has_narrow(StorageBuffer8BitAccess, StorageBuffer16BitAccess);
    // Loose addresses need casts, and without 64-bit integers those are all bitcasts.
    if (storage == StorageClass::PhysicalStorageBuffer && !module.Has(Int64) &&
        module.addressing != spv::AddressingModel::PhysicalStorageBuffer64) {
      has_8_bit_ &= module.Has(Int8);
      has_16_bit_integers_ &= module.Has(Int16);
      has_16_bit_floats_ &= module.Has(Float16);
    }
  } else if (storage == StorageClass::Workgroup && is_block) {
    has_narrow(WorkgroupMemoryExplicitLayout8BitAccessKHR,
               WorkgroupMemoryExplicitLayout16BitAccessKHR);
    scalar = target.workgroup_scalar_block_layout;
  } else {
    packing_ = kImplicit;
    has_narrow(Int8, Int16);
    has_16_bit_floats_ = module.Has(Float16);
    return;
  }
  if (scalar) packing_ = kScalar;
  // The validator checks the pointees of addresses in every environment.
  if (!target.vulkan && storage != StorageClass::PhysicalStorageBuffer) packing_ = kAny;
}

bool LayoutRules::AllowsLeaf(const Shape& leaf) const {
  if (leaf.byte) return false;
  switch (leaf.kind) {
    case Shape::kPointer:
      return leaf.size == 8 || !is_explicit();
    case Shape::kInteger:
      return leaf.size == 1 ? has_8_bit_ : leaf.size != 2 || has_16_bit_integers_;
    case Shape::kFloat:
      return leaf.size == 1 ? has_8_bit_ || !is_explicit() : leaf.size != 2 || has_16_bit_floats_;
    default:
      return !is_explicit();
  }
}

LayoutRules::Placement LayoutRules::PlaceVector(const Shape& component, uint32_t count) const {
  const uint32_t size = count * component.scalar_size;
  Placement vector{true, 0, component.scalar_size, size};
  if (IsPadded()) vector.alignment *= std::bit_ceil(std::min(count, 4U));
  if (packing_ <= kAny) vector.alignment = 1;
  for (uint32_t start = 0; start < 16 && AllowsLeaf(component); ++start) {
    const bool straddles = size <= 16 ? start + size > 16 : start != 0;
    if (!IsPadded() || !straddles) vector.starts |= 1U << start;
  }
  return vector;
}

LayoutRules::Placement LayoutRules::PlaceElements(Placement element, uint32_t count,
                                                  uint32_t stride) const {
  Placement array = element;
  if (packing_ == kExtended) array.alignment = std::max(array.alignment, 16U);
  array.size = count == 0 ? 0 : Saturate(SaturatingMultiply(count - 1, stride) + element.size);
  if (packing_ <= kAny) return array;
  if (stride == 0 || stride % array.alignment != 0 || stride < element.size) array.starts = 0;
  for (uint32_t number = 1; number < (count == 0 && !is_tolerant_ ? 16 : std::min(count, 16U));
       ++number) {
    array.starts &= Before(element.starts, int64_t{number} * stride);
  }
  return array;
}

uint32_t LayoutRules::MemberAlignment(const Shape& shape) {
  const uint32_t alignment = Place(shape).alignment;
  return relaxed_ && shape.kind == Shape::kVector ? std::min(alignment, shape.scalar_size)
                                                  : alignment;
}

LayoutRules::Placement LayoutRules::PlaceStruct(const Shape& shape) {
  Placement record{true, kAnywhere, packing_ == kExtended ? 16U : 1U, 0};
  for (const Field& field : shape.fields) {
    const Placement member = Place(*field.shape);
    record.alignment = std::max(record.alignment, member.alignment);
    record.size = std::max(record.size, Saturate(field.offset + member.size));
    record.starts &= Before(member.starts, field.offset);
    const bool is_nested_runtime =
        field.shape->extent == kEndless && !field.shape->IsRuntimeArray();
    if (field.offset % MemberAlignment(*field.shape) != 0 || is_nested_runtime) record.starts = 0;
  }
  int64_t end = 0;
  for (const uint32_t number : shape.by_offset) {
    const Field& field = shape.fields[number];
    if (field.offset < end && packing_ > kAny) record.starts = 0;
    if (field.shape->IsRuntimeArray() && number + 1 != shape.fields.size()) record.starts = 0;
    end = End(field);
  }
  return record;
}

LayoutRules::Placement LayoutRules::Place(const Shape& shape) {
  if (shape.index >= placements_.size()) placements_.resize(shape.index + 48);
  if (placements_[shape.index].known) return placements_[shape.index];
  Placement placement;
  if (shape.IsLeaf()) {
    placement = {true, AllowsLeaf(shape) ? kAnywhere : uint16_t{0},
                 packing_ <= kAny ? 1 : shape.scalar_size, shape.size};
  } else if (shape.kind == Shape::kVector) {
    placement = PlaceVector(*shape.element, shape.count);
    // A scattered column is no type, and a cooperative matrix has no bytes.
    if (shape.matrix.row_major || (shape.has_handle && is_explicit())) placement.starts = 0;
  } else if (shape.kind == Shape::kMatrix && shape.element->kind == Shape::kVector) {
    const Shape& column = *shape.element;
    const bool by_rows = shape.matrix.row_major;
    const uint32_t lines = by_rows ? column.count : shape.count;
    const uint32_t stride = by_rows ? column.stride : shape.stride;
    placement = PlaceElements(PlaceVector(*column.element, by_rows ? shape.count : column.count),
                              lines, stride);
  } else if (shape.IsSequence()) {
    placement = PlaceElements(Place(*shape.element), shape.count, shape.stride);
    if (shape.element->extent == kEndless) placement.starts = 0;
    if (is_tolerant_ && shape.length != 0) placement.size = 0;
  } else {
    placement = PlaceStruct(shape);
  }
  if (shape.overlapping && packing_ != kAny && !(is_tolerant_ && shape.specialized))
    placement.starts = 0;
  return placements_[shape.index] = placement;
}

bool LayoutRules::Allows(const Shape& shape, int64_t offset) {
  return offset >= 0 && (Before(Place(shape).starts, offset) & 1) != 0 &&
         offset % MemberAlignment(shape) == 0;
}

bool LayoutRules::AllowsAlone(const Shape& shape) {
  if (shape.kind < Shape::kArray) return true;
  // In an array that is no member, it also takes the matrices of structs for column-major.
  const bool is_mistaken =
      shape.kind == Shape::kArray && shape.has_row_major && !MatrixLayoutOf(shape);
  return Allows(shape) && (!is_mistaken || packing_ <= kAny);
}

int64_t LayoutRules::End(const Field& field) {
  const Shape& shape = *field.shape;
  if (shape.extent == kEndless) return kEndless;
  const Placement placement = Place(shape);
  const int64_t end =
      field.offset +
      (is_tolerant_ && shape.specialized ? placement.size : std::max(placement.size, shape.extent));
  const bool is_padded =
      IsPadded() && shape.kind > (is_tolerant_ ? Shape::kMatrix : Shape::kVector);
  return is_padded ? RoundUp(end, placement.alignment) : end;
}

}  // namespace qptr::ir
