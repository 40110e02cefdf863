#include "audit/types.h"

#include <algorithm>
#include <cmath>

#include "absl/hash/hash.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::audit {
namespace {

namespace as = ir::as;

Marks MarkFor(uint32_t decoration) {
  switch (static_cast<Decoration>(decoration)) {
    case Decoration::Coherent:
      return kCoherent;
    case Decoration::Volatile:
      return kVolatile;
    case Decoration::NonReadable:
      return kNonReadable;
    case Decoration::NonWritable:
      return kNonWritable;
    case Decoration::Restrict:
      return kRestrict;
    case Decoration::Aliased:
      return kAliased;
    case Decoration::RelaxedPrecision:
      return kRelaxed;
    default:
      return 0;
  }
}

double Padded(double size, double alignment) { return std::ceil(size / alignment) * alignment; }

Type Scalar(uint64_t signature, double size, uint8_t contents) {
  return {.contents = contents,
          .signature = signature,
          .bytes = size,
          .extent = size,
          .size = size,
          .alignment = std::max(size, 1.0)};
}

Type Repeated(const Type& element, double count, double stride) {
  return {.contents = element.contents,
          .marks = element.marks,
          .signature = absl::HashOf(element.signature, count),
          .bytes = element.bytes * count,
          .extent = stride * (count - 1) + element.extent,
          .size = stride * count,
          .alignment = element.alignment};
}

}  // namespace

Marks MarksOf(const ir::Module& module, Id id) {
  Marks marks = 0;
  module.ForEachOwnAnnotation(id, [&](const Instruction& annotation) {
    if (annotation.op == Op::Decorate)
      marks |= MarkFor(ir::Word(as::Decorate(annotation).decoration()));
  });
  return marks;
}

bool IsPointerType(const Instruction& type) {
  return type.op == Op::TypePointer || type.op == Op::TypeUntypedPointerKHR;
}

bool IsArrayType(const Instruction& type) {
  return type.op == Op::TypeArray || type.op == Op::TypeRuntimeArray;
}

bool IsBlock(const ir::Module& module, Id type) {
  return module.Has(type, Decoration::Block) || module.Has(type, Decoration::BufferBlock);
}

Types::Types(const ir::Module& module) : module_(module), types_(module.bound()) {
  // Only a pointer may be used before it is defined.
  for (const Instruction& global : module.globals) {
    if (IsPointerType(global)) types_[global.result] = Scalar(1, 8, 0);
  }
  for (const Instruction& global : module.globals) {
    if (ir::IsType(global.op) && !IsPointerType(global)) types_[global.result] = Describe(global);
  }
}

Id Types::InsideArrays(Id type) const {
  while (IsArrayType(module_.Def(type))) type = module_.Def(type)[0];
  return type;
}

Type Types::Describe(const Instruction& type) const {
  switch (type.op) {
    case Op::TypeInt:
    case Op::TypeFloat:
      return Scalar(
          absl::HashOf(type.op, as::TypeInt(type).width(), as::TypeInt(type).signedness()),
          as::TypeInt(type).width() / 8.0,
          as::TypeInt(type).width() == 8    ? Type::k8Bit
          : as::TypeInt(type).width() == 16 ? Type::k16Bit
                                            : 0);
    case Op::TypeBool:
      return Scalar(2, 4, Type::kBool);
    case Op::TypeVector:
    case Op::TypeMatrix: {
      Type sequence = Repeated((*this)[as::TypeVector(type).component_type()],
                               as::TypeVector(type).component_count(),
                               (*this)[as::TypeVector(type).component_type()].size);
      if (type.op == Op::TypeMatrix) sequence.contents |= Type::kMatrix;
      return sequence;
    }
    case Op::TypeArray:
    case Op::TypeRuntimeArray:
      return DescribeArray(type);
    case Op::TypeStruct:
      return DescribeStruct(type);
    case Op::TypeImage:
    case Op::TypeSampler:
    case Op::TypeSampledImage:
    case Op::TypeAccelerationStructureKHR: {
      Type handle = Scalar(absl::HashOf(type.op), 8, Type::kHandle);
      handle.is_descriptor = true;
      return handle;
    }
    default:
      return Scalar(absl::HashOf(type.op), 0, 0);
  }
}

Type Types::DescribeArray(const Instruction& type) const {
  constexpr double kEndless = 1e12;
  const Type& element = (*this)[as::TypeArray(type).element_type()];
  const as::Scalar length(module_.Def(as::TypeArray(type).length()));
  const bool is_known = length.op == Op::Constant || length.op == Op::SpecConstant;
  const uint32_t stride = module_.Find(type.result, Decoration::ArrayStride).value_or(0);
  Type array = Repeated(element, is_known ? length.low_word() : kEndless,
                        stride != 0 ? stride : Padded(element.size, element.alignment));
  array.is_descriptor = element.is_descriptor;
  if (type.op == Op::TypeRuntimeArray) {
    array.contents |= Type::kRuntimeArray;
  } else if (length.op != Op::Constant) {
    array.contents |= Type::kSpecializedArray;
  }
  return array;
}

Type Types::DescribeStruct(const Instruction& type) const {
  Type record{.is_descriptor = IsBlock(module_, type.result), .signature = 3};
  record.members.resize(type.count);
  module_.ForEachAnnotation(type.result, [&](const Instruction& annotation) {
    if (annotation.op != Op::MemberDecorate ||
        as::MemberDecorate(annotation).member() >= type.count)
      return;
    Member& member = record.members[as::MemberDecorate(annotation).member()];
    member.marks |= MarkFor(ir::Word(as::MemberDecorate(annotation).decoration()));
    if (as::MemberDecorate(annotation).decoration() == Decoration::Offset)
      member.offset = as::MemberDecorate(annotation).parameter();
    if (as::MemberDecorate(annotation).decoration() == Decoration::MatrixStride)
      member.matrix_stride = as::MemberDecorate(annotation).parameter();
  });
  double end = 0;
  for (uint32_t number = 0; number < type.count; ++number) {
    const Member& member = record.members[number];
    const Type& part = (*this)[type[number]];
    const double offset = member.offset ? *member.offset : Padded(end, part.alignment);
    const double spread = 4.0 * member.matrix_stride;  // No less than its vectors' padding.
    end = offset + part.size + spread;
    record.contents |= part.contents;
    record.marks |= part.marks | member.marks;
    record.signature = absl::HashOf(record.signature, part.signature);
    record.bytes += part.bytes;
    record.extent = std::max(record.extent, offset + part.extent + spread);
    record.size = std::max(record.size, end);
    record.alignment = std::max(record.alignment, part.alignment);
  }
  record.size = Padded(record.size, record.alignment);
  // Only descriptors can hold several structs that have no size.
  record.is_descriptor |= record.Holds(Type::kRuntimeArray);
  return record;
}

}  // namespace qptr::audit
