#include "tests/fuzz/programs/types.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace qptr::fuzz {

using absl::StrAppend;
using absl::StrCat;

std::string Types::Add(const std::string& name, const std::string& instruction,
                       const std::string& decorations) {
  const uint32_t uses = name_uses_[name]++;
  std::string id = uses == 0 ? StrCat("%", name) : StrCat("%", name, "_", uses);
  StrAppend(&globals_, id, " = ", instruction, "\n");
  Decorate(id, decorations);
  return id;
}

void Types::Decorate(const std::string& id, const std::string& decorations) {
  decorations_ += absl::StrReplaceAll(decorations, {{"$", id}});
}

std::string Types::Declare(const std::string& name, const std::string& instruction,
                           const std::string& decorations) {
  std::string& id = declared_[instruction + decorations];
  if (id.empty()) id = Add(name, instruction, decorations);
  return id;
}

std::string Types::Constant(const Type* type, int64_t value) {
  const uint64_t bits = type->size == 8 ? value : value & ((uint64_t{1} << 8 * type->size) - 1);
  return Declare(StrCat(type->id.substr(1), "c", bits),
                 StrCat("OpConstant ", type->id, " 0x", absl::Hex(bits)));
}

const Type* Types::Keep(Type type) {
  // Types that differ only in what they promise share an id.
  std::string key =
      StrCat(type.id, " ", type.kind, " ", type.promise.bytes, " ", type.promise.alignment, " ",
             type.promise.writable, type.promise.is_scattered, " ",
             reinterpret_cast<uintptr_t>(type.element));
  for (const Member& member : type.members)
    StrAppend(&key, " ", reinterpret_cast<uintptr_t>(member.type));
  const Type*& known = known_[key];
  if (known == nullptr) known = &types_.emplace_back(std::move(type));
  return known;
}

const Type* Types::Scalar(Type::Kind kind, uint32_t size, std::string id) {
  return Keep({.kind = kind,
               .id = std::move(id),
               .size = size,
               .alignment = size,
               .scalar_size = size,
               .has_pointer = kind == Type::kPointer,
               .has_bool = kind == Type::kBool});
}

const Type* Types::Integer(uint32_t size, bool is_signed) {
  is_signed &= !is_kernel_;
  return Scalar(Type::kInteger, size,
                Declare(StrCat(is_signed ? "i" : "u", 8 * size),
                        StrCat("OpTypeInt ", 8 * size, is_signed ? " 1" : " 0")));
}

const Type* Types::Float(uint32_t size) {
  return Scalar(Type::kFloat, size,
                Declare(StrCat("f", 8 * size), StrCat("OpTypeFloat ", 8 * size)));
}

const Type* Types::Bool() {
  return Scalar(Type::kBool, model_.bool_size, Declare("bool", "OpTypeBool"));
}

uint32_t Types::Extended(uint32_t alignment) const {
  return model_.default_layout == DefaultLayout::kStd140 ? std::max(alignment, 16U) : alignment;
}

Type Types::Sequence(Type::Kind kind, const Type* element, uint32_t count, uint32_t stride) {
  const uint32_t alignment = Extended(element->alignment);
  if (stride == 0) stride = RoundUp(element->size, alignment);
  return {.kind = kind,
          .size = count * stride,
          .alignment = alignment,
          .scalar_size = element->scalar_size,
          .is_dense = element->is_dense && stride == element->size,
          .has_pointer = element->has_pointer,
          .has_bool = element->has_bool,
          .is_specialized = element->is_specialized,
          .element = element,
          .count = count,
          .stride = stride};
}

const Type* Types::Vector(const Type* component, uint32_t count) {
  Type vector = Sequence(Type::kVector, component, count, component->size);
  const bool is_c = model_.default_layout == DefaultLayout::kC && !is_kernel_;
  vector.alignment = component->size * (is_c ? 1 : std::bit_ceil(count));
  if (is_kernel_ && count == 3) {
    vector.size = vector.alignment;
    vector.is_dense = false;
  }
  vector.id = Declare(StrCat(component->id.substr(1), "x", count),
                      StrCat("OpTypeVector ", component->id, " ", count));
  return Keep(std::move(vector));
}

const Type* Types::Matrix(uint32_t columns, uint32_t rows) {
  Type matrix = Sequence(Type::kMatrix, Vector(Float(4), rows), columns, 0);
  matrix.id = Declare("Matrix", StrCat("OpTypeMatrix ", matrix.element->id, " ", columns));
  return Keep(std::move(matrix));
}

const Type* Types::Array(const Type* element, uint32_t count, uint32_t stride) {
  if (is_kernel_) stride = 0;
  Type array = Sequence(Type::kArray, element, count, stride);
  array.id =
      Declare("Array",
              count == 0 ? StrCat("OpTypeRuntimeArray ", element->id)
                         : StrCat("OpTypeArray ", element->id, " ", Constant(Integer(4), count)),
              stride == 0 ? "" : StrCat("OpDecorate $ ArrayStride ", stride, "\n"));
  return Keep(std::move(array));
}

const Type* Types::SpecializedArray(const Type* element, uint32_t count,
                                    const std::string& length) {
  Type array = Sequence(Type::kArray, element, count, 0);
  array.id = Declare("Array", StrCat("OpTypeArray ", element->id, " ", length));
  array.is_specialized = true;
  return Keep(std::move(array));
}

const Type* Types::Struct(std::vector<Member> members, std::vector<uint32_t> gaps, bool is_block) {
  if (is_kernel_) gaps.clear();
  Type record{.kind = Type::kStruct, .count = static_cast<uint32_t>(members.size())};
  std::string instruction = "OpTypeStruct";
  std::string decorations = is_block && !is_kernel_ ? "OpDecorate $ Block\n" : "";
  for (size_t number = 0; number < members.size(); ++number) {
    Member& member = members[number];
    const Type& type = *member.type;
    const std::string decorate = StrCat("OpMemberDecorate $ ", number);
    member.offset = RoundUp(record.size, gaps.empty() ? type.alignment : type.scalar_size);
    if (!gaps.empty()) {
      member.offset += gaps[number] * type.scalar_size;
      StrAppend(&decorations, decorate, " Offset ", member.offset, "\n");
    }
    uint32_t size = type.size;
    if (member.matrix_stride != 0) {
      StrAppend(&decorations, decorate, member.row_major ? " RowMajor\n" : " ColMajor\n", decorate,
                " MatrixStride ", member.matrix_stride, "\n");
      if (type.kind == Type::kMatrix) {
        size = member.matrix_stride * (member.row_major ? type.element->count : type.count);
      }
    }
    record.is_dense &= type.is_dense && member.offset == record.size && member.matrix_stride == 0;
    record.size = member.offset + size;
    record.alignment = std::max(record.alignment, Extended(type.alignment));
    record.scalar_size = std::max(record.scalar_size, type.scalar_size);
    record.has_pointer |= type.has_pointer;
    record.has_bool |= type.has_bool;
    record.is_specialized |= type.is_specialized;
    StrAppend(&instruction, " ", type.id);
  }
  record.is_dense &= record.size % record.alignment == 0;
  record.size = RoundUp(record.size, record.alignment);
  record.members = std::move(members);
  record.id = Declare("Struct", instruction, decorations);
  return Keep(std::move(record));
}

const Type* Types::Pointer(const Type* pointee, const std::string& storage, Promise promise) {
  Type pointer = *Scalar(Type::kPointer, model_.pointer_size,
                         Declare(StrCat("p", storage.substr(0, 2), "_", pointee->id.substr(1)),
                                 StrCat("OpTypePointer ", storage, " ", pointee->id)));
  pointer.element = pointee;
  pointer.storage = storage;
  pointer.promise = promise;
  return Keep(std::move(pointer));
}

const Type* Types::Address(const Type* pointer, const Type* integer) {
  Type address = *integer;
  address.kind = Type::kAddress;
  address.has_pointer = true;
  address.element = pointer;
  return Keep(std::move(address));
}

const Type* Types::Open() {
  return Scalar(Type::kPointer, model_.pointer_size, StrCat("%Link", name_uses_["Link"]++));
}

void Types::Close(const Type* open, const Type* pointee, const std::string& storage) {
  const std::string instruction = StrCat("OpTypePointer ", storage, " ", pointee->id);
  StrAppend(&globals_, open->id, " = ", instruction, "\n");
  declared_[instruction] = open->id;
}

}  // namespace qptr::fuzz
