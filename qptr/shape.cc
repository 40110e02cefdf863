#include "qptr/shape.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <new>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "qptr/default_values.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kMaxWord = std::numeric_limits<uint32_t>::max();

Shape Leaf(Shape::Kind kind, uint32_t size, uint32_t variety) {
  Shape leaf;
  leaf.kind = kind;
  leaf.size = leaf.extent = leaf.bytes = leaf.alignment = leaf.scalar_size = size;
  leaf.scalars = leaf.unrolled = 1;
  leaf.has_pointer = kind == Shape::kPointer;
  leaf.has_handle = kind == Shape::kHandle;
  leaf.has_narrow = size < 4;
  leaf.has_bool = kind == Shape::kBool;
  leaf.fingerprint = absl::HashOf(kind, size, variety);
  return leaf;
}

// A Kernel's integer takes its whole bytes, and is padded to its alignment.
Shape IntegerOfAnyWidth(const as::TypeInt& type) {
  const uint32_t bytes = (std::max(type.width(), 1U) - 1) / 8 + 1;
  Shape integer = Leaf(Shape::kInteger, bytes, type.signedness());
  integer.alignment = integer.scalar_size = std::min(std::bit_ceil(bytes), 8U);
  integer.size = RoundUp(bytes, integer.alignment);
  integer.has_narrow = bytes % 4 != 0;
  return integer;
}

void Include(Shape& whole, const Shape& part, int64_t times) {
  whole.scalars = Saturate(whole.scalars + SaturatingMultiply(part.scalars, times));
  whole.bytes = Saturate(whole.bytes + SaturatingMultiply(part.bytes, times));
  whole.unrolled = Saturate(whole.unrolled + part.unrolled);
  whole.alignment = std::max(whole.alignment, part.alignment);
  whole.scalar_size = std::max(whole.scalar_size, part.scalar_size);
  whole.depth = std::max(whole.depth, part.depth + 1);
  whole.has_pointer |= part.has_pointer;
  whole.has_handle |= part.has_handle;
  whole.has_narrow |= part.has_narrow;
  whole.has_bool |= part.has_bool;
  whole.has_carrier |= part.has_carrier;
  whole.has_row_major |= part.has_row_major;
  whole.has_layout |= part.has_layout;
  whole.lacks_layout |= part.lacks_layout || part.block != Shape::kNoBlock;
  whole.specialized |= part.specialized;
  whole.overlapping |= part.overlapping;
  whole.natural &= part.natural;
}

Shape Sequence(Shape::Kind kind, const Shape& element, uint32_t count, uint32_t stride,
               Id length = 0) {
  Shape sequence;
  sequence.kind = kind;
  sequence.element = &element;
  sequence.count = count;
  sequence.stride = stride;
  sequence.length = length;
  Include(sequence, element, std::max(count, 1U));
  // Only an array is split by a loop.
  if (kind != Shape::kArray || sequence.scalars <= kMostUnrolledScalars)
    sequence.unrolled = sequence.scalars;
  sequence.size = SaturatingMultiply(count, stride);
  sequence.extent =
      count == 0 ? kEndless : Saturate(SaturatingMultiply(count - 1, stride) + element.extent);
  sequence.specialized |= length != 0;
  sequence.open_ended = count == 0 || length != 0;
  sequence.overlapping |= kind == Shape::kArray && count != 1 && stride < element.extent;
  sequence.natural &= FloorMod(stride, element.scalar_size) == 0;
  sequence.fingerprint = absl::HashOf(kind, element.fingerprint, count, stride, length);
  return sequence;
}

// A type with no bytes and no known count, whose components chains can still reach.
Shape IndexableHandle(Id type, const Shape& component) {
  constexpr uint32_t kNominalCount = 64;
  const auto stride = static_cast<uint32_t>(std::clamp<int64_t>(component.size, 1, 1 << 20));
  Shape handle = Sequence(Shape::kVector, component, kNominalCount, stride);
  handle.has_handle = true;
  handle.scalars = 1;
  handle.fingerprint = absl::HashOf(Shape::kHandle, type);
  return handle;
}

}  // namespace

const Shape& Shape::PartAt(Words indices) const {
  const Shape* part = this;
  for (const uint32_t number : indices) {
    if (part->IsLeaf() || (part->kind == kStruct && number >= part->parts())) break;
    part = part->Part(number).shape;
  }
  return *part;
}

std::optional<MatrixLayout> MatrixLayoutOf(const Shape& shape) {
  const Shape& inner = shape.InsideArrays();
  if (inner.kind != Shape::kMatrix) return std::nullopt;
  return inner.matrix.row_major ? inner.matrix : MatrixLayout{inner.stride, false};
}

uint32_t Shapes::pointer_size() const { return module_->model.pointer_size; }

template <typename Item>
std::span<Item> Shapes::Allocate(size_t count) {
  static_assert(std::is_trivially_destructible_v<Item>);
  constexpr size_t kFirstBytes = 8192;
  if (arena_ == nullptr)
    arena_ = std::make_unique<std::pmr::monotonic_buffer_resource>(kFirstBytes,
                                                                   std::pmr::new_delete_resource());
  return {std::pmr::polymorphic_allocator<Item>(arena_.get()).allocate(count), count};
}

Shape& Shapes::Keep(const Shape& shape) {
  Shape& kept = *std::construct_at(Allocate<Shape>(1).data(), shape);
  kept.index = count_++;
  return kept;
}

Shape Shapes::Record(std::span<const Field> fields) {
  const std::span<Field> kept = Allocate<Field>(fields.size());
  std::ranges::uninitialized_copy(fields, kept);
  std::span<uint32_t> by_offset = Allocate<uint32_t>(fields.size());
  size_t filled = 0;
  Shape record;
  record.kind = Shape::kStruct;
  record.fields = kept;
  record.fingerprint = absl::HashOf(record.kind);
  for (uint32_t number = 0; number < fields.size(); ++number) {
    const auto [offset, shape] = fields[number];
    Include(record, *shape, 1);
    record.size = std::max(record.size, Saturate(offset + shape->size));
    record.natural &= FloorMod(offset, shape->scalar_size) == 0;
    record.fingerprint = absl::HashOf(record.fingerprint, offset, shape->fingerprint);
    if (shape->extent > 0) by_offset[filled++] = number;
  }
  record.by_offset = by_offset = by_offset.first(filled);
  const auto offset_of = [&](uint32_t number) { return fields[number].offset; };
  if (!std::ranges::is_sorted(by_offset, {}, offset_of))
    std::ranges::stable_sort(by_offset, {}, offset_of);
  for (const uint32_t number : by_offset) {
    const auto [offset, shape] = fields[number];
    record.overlapping |= offset < record.extent;
    record.extent = std::max(record.extent, Saturate(offset + shape->extent));
    record.open_ended = shape->open_ended;
  }
  record.size = Saturate(RoundUp(record.size, record.alignment));
  return record;
}

const Shape& Shapes::FindOrMake(Id type, MatrixLayout matrix) {
  if (type >= module_->bound()) type = 0;
  const Shape* known = by_type_.ValueOr(type);
  if (known == nullptr) {
    known = &Declared(module_->Def(type), {});
    by_type_[type] = known;
  }
  const Shape& plain = *known;
  if (matrix.stride == 0) return plain;
  const bool differs = plain.kind == Shape::kVector
                           ? matrix.row_major
                           : MatrixLayoutOf(plain).value_or(matrix) != matrix;
  if (!differs) return plain;
  const Shape*& shape = by_matrix_layout_[{type, matrix.stride, matrix.row_major}];
  if (shape == nullptr) shape = &Declared(module_->Def(type), matrix);
  return *shape;
}

const Shape& Shapes::Member(Id type, MatrixLayout matrix) {
  return IsPointerType(*module_, type) ? NewPointer(type) : Of(type, matrix);
}

Shape Shapes::Describe(const Instruction& type, MatrixLayout matrix) {
  const auto number_size = [&] {
    return std::bit_ceil(std::clamp(as::NumberType(type).width() / 8, 1U, 8U));
  };
  switch (type.op) {
    case Op::TypeInt:
      if (module_->model.layout == DefaultLayout::kOpenCl)
        return IntegerOfAnyWidth(as::TypeInt(type));
      return Leaf(Shape::kInteger, number_size(), as::TypeInt(type).signedness());
    case Op::TypeFloat:
      return Leaf(Shape::kFloat, number_size(), type.result);
    case Op::TypeBool:
      return Leaf(Shape::kBool, module_->model.bool_size, 0);
    case Op::QType:
    case Op::QDeclared:
      return Leaf(Shape::kPointer, pointer_size(), 0);
    case Op::TypeVector:
      return DeclaredVector(type, matrix);
    case Op::TypeCooperativeMatrixKHR:
    case Op::TypeCooperativeMatrixNV:
    case Op::TypeVectorIdEXT:
    case Op::TypeNodePayloadArrayAMDX:
      return IndexableHandle(type.result, Of(as::SequenceType(type).element_type()));
    case Op::TypeMatrix:
      return DeclaredMatrix(type, matrix);
    case Op::TypeArray:
    case Op::TypeRuntimeArray:
      return DeclaredArray(type, matrix);
    case Op::TypeStruct:
      return DeclaredStruct(type);
    default:
      return Leaf(Shape::kHandle, pointer_size(), type.result);
  }
}

const Shape& Shapes::Declared(const Instruction& type, MatrixLayout matrix) {
  Shape& shape = *new (Allocate<Shape>(1).data()) Shape(Describe(type, matrix));
  shape.index = count_++;
  shape.type = type.result;
  shape.matrix = matrix;
  shape.has_row_major |= matrix.row_major;
  return shape;
}

uint32_t Shapes::ElementAlignment(const Shape& element) const {
  const bool extended = module_->model.layout == DefaultLayout::kStd140;
  return std::max(element.alignment, extended ? 16U : 1U);
}

uint32_t Shapes::DefaultStride(const Shape& element) const {
  const int64_t stride = RoundUp(element.size, ElementAlignment(element));
  return static_cast<uint32_t>(std::min<int64_t>(stride, kMaxWord));
}

Shape Shapes::DeclaredVector(const Instruction& type, MatrixLayout matrix) {
  const Shape& component = Member(as::TypeVector(type).component_type(), {});
  const uint32_t count = std::clamp(as::TypeVector(type).component_count(), 1U, 1024U);
  const uint32_t step =
      component.IsLeaf() ? static_cast<uint32_t>(component.size) : component.scalar_size;
  const uint32_t stride = matrix.row_major ? matrix.stride : step;
  Shape vector = Sequence(Shape::kVector, component, count, stride);
  if (module_->model.layout != DefaultLayout::kC) {
    vector.alignment = std::bit_ceil(count) * component.scalar_size;
  }
  if (module_->model.layout == DefaultLayout::kOpenCl)
    vector.size = int64_t{std::bit_ceil(count)} * step;
  return vector;
}

Shape Shapes::DeclaredMatrix(const Instruction& type, MatrixLayout matrix) {
  const Shape& column = Of(as::TypeMatrix(type).column_type(), matrix);
  const uint32_t count = std::clamp(as::TypeMatrix(type).column_count(), 1U, 1024U);
  const uint32_t stride = matrix.row_major     ? column.scalar_size
                          : matrix.stride != 0 ? matrix.stride
                                               : DefaultStride(column);
  Shape shape = Sequence(Shape::kMatrix, column, count, stride);
  shape.alignment = ElementAlignment(column);
  if (matrix.row_major) shape.size = column.size;
  shape.overlapping |= matrix.row_major ? matrix.stride < count * stride : stride < column.extent;
  return shape;
}

Shape Shapes::DeclaredArray(const Instruction& type, MatrixLayout matrix) {
  const Shape& element = Member(as::SequenceType(type).element_type(), matrix);
  const uint32_t declared_stride = module_->Find(type.result, Decoration::ArrayStride).value_or(0);
  const bool sized = type.op == Op::TypeArray;
  const uint64_t count =
      sized
          ? std::clamp<uint64_t>(DefaultValue(*module_, as::TypeArray(type).length()), 1, kMaxWord)
          : 0;
  const Id length = sized && !ConstantValue(*module_, as::TypeArray(type).length())
                        ? as::TypeArray(type).length()
                        : 0;
  Shape array = Sequence(Shape::kArray, element, static_cast<uint32_t>(count),
                         declared_stride != 0 ? declared_stride : DefaultStride(element), length);
  array.alignment = ElementAlignment(element);
  (declared_stride != 0 ? array.has_layout : array.lacks_layout) = true;
  return array;
}

Shape Shapes::DeclaredStruct(const Instruction& type) {
  struct Decorations {
    std::optional<uint32_t> offset;
    MatrixLayout matrix;
    bool has_major = false;
    Qualifiers qualifiers = 0;
  };
  absl::InlinedVector<Decorations, 16> members(type.count);
  Shape::Block block = Shape::kNoBlock;
  bool packed = false;
  bool has_layout = false;
  bool is_stage_interface = false;
  module_->ForEachAnnotation(type.result, [&](const Instruction& annotation) {
    if (annotation.op == Op::Decorate) {
      const Decoration decoration = as::Decorate(annotation).decoration();
      if (decoration == Decoration::Block) block = Shape::kBlock;
      if (decoration == Decoration::BufferBlock) block = Shape::kBufferBlock;
      packed |= decoration == Decoration::CPacked;
    }
    const as::MemberDecorate of_member(annotation);
    if (annotation.op != Op::MemberDecorate || of_member.member() >= members.size()) return;
    Decorations& member = members[of_member.member()];
    switch (of_member.decoration()) {
      case Decoration::Offset:
        member.offset = of_member.parameter();
        break;
      case Decoration::MatrixStride:
        member.matrix.stride = of_member.parameter();
        break;
      case Decoration::RowMajor:
        member.matrix.row_major = true;
        [[fallthrough]];
      case Decoration::ColMajor:
        member.has_major = true;
        break;
      case Decoration::BuiltIn:
      case Decoration::Location:
      case Decoration::XfbBuffer:
        is_stage_interface = true;
        return;
      default:
        member.qualifiers |= QualifiersOf(of_member.decoration());
        return;
    }
    has_layout = true;
  });

  absl::InlinedVector<Field, 16> fields(type.count);
  bool lacks_layout = false;
  Qualifiers of_any = 0, of_all = ~0;
  for (uint32_t number = 0; number < type.count; ++number) {
    const Decorations& member = members[number];
    of_any |= member.qualifiers;
    of_all &= member.qualifiers;
    fields[number].shape = &Member(type[number], member.matrix);
    lacks_layout |= !member.offset || (MatrixLayoutOf(*fields[number].shape) &&
                                       (member.matrix.stride == 0 || !member.has_major));
  }
  const auto place = [&](bool use_offsets) {
    int64_t end = 0;
    for (uint32_t number = 0; number < type.count; ++number) {
      Field& field = fields[number];
      field.offset = use_offsets && members[number].offset
                         ? *members[number].offset
                         : RoundUp(end, packed ? 1 : field.shape->alignment);
      end = Saturate(field.offset + field.shape->size);
    }
    Shape record = Record(fields);
    record.alignment = packed ? 1 : ElementAlignment(record);
    record.size = packed ? end : Saturate(RoundUp(record.size, record.alignment));
    return record;
  };
  Shape record = place(true);
  // Transform feedback gives offsets to some members only. They are no layout of the whole.
  if (record.overlapping && (is_stage_interface || (lacks_layout && block != Shape::kNoBlock))) {
    record = place(false);
  }
  record.block = block;
  record.qualifiers = QualifiersOfWhole(of_any, of_all);
  record.has_layout |= has_layout || block != Shape::kNoBlock;
  record.lacks_layout |= lacks_layout;
  return record;
}

const Shape& Shapes::Unsigned(uint32_t size) {
  const Shape*& shape = unsigned_[std::countr_zero(size) % unsigned_.size()];
  if (shape == nullptr) shape = &Keep(Leaf(Shape::kInteger, size, 0));
  return *shape;
}

const Shape& Shapes::Byte() {
  if (byte_ == nullptr) {
    Shape byte = Leaf(Shape::kInteger, 1, kMaxWord);
    byte.byte = true;
    byte_ = &Keep(byte);
  }
  return *byte_;
}

const Shape& Shapes::NewPointer(Id type) {
  Shape pointer = Leaf(Shape::kPointer, pointer_size(), 0);
  pointer.type = type;
  pointer.is_slot = true;
  return Keep(pointer);
}

const Shape& Shapes::Vector(const Shape& component, uint32_t count) {
  return Keep(Sequence(Shape::kVector, component, count, component.scalar_size));
}

const Shape& Shapes::Array(const Shape& element, uint32_t count, uint32_t stride, Id length) {
  return Keep(Sequence(Shape::kArray, element, count, stride, length));
}

const Shape& Shapes::Carrier(const Shape& word, uint32_t count) {
  Shape words = Sequence(Shape::kArray, word, count, static_cast<uint32_t>(word.size));
  words.carrier = words.has_carrier = true;
  return Keep(words);
}

const Shape& Shapes::CarrierWord(uint32_t size) {
  Shape word = Leaf(Shape::kInteger, size, 0);
  word.carrier = word.has_carrier = true;
  return Keep(word);
}

const Shape& Shapes::Struct(const std::vector<Field>& fields) { return Keep(Record(fields)); }

const Shape& Shapes::AsBlock(const Shape& shape, Shape::Block block) {
  if (shape.block == block)
    return shape;  // NOLINT(bugprone-return-const-ref-from-parameter): shapes live in the arena.
  const Shape*& top = blocks_[shape.index][block];
  if (top == nullptr) {
    const Field only[] = {{0, &shape}};
    Shape copy = shape.kind == Shape::kStruct ? shape : Record(only);
    copy.block = block;
    copy.lacks_layout = true;
    top = &Keep(copy);
  }
  return *top;
}

}  // namespace qptr::ir
