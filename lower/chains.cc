#include "lower/chains.h"

#include <limits>
#include <string>
#include <utility>

#include "lower/chain_operands.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/scaled_index.h"

namespace qptr::ir {
namespace {

int64_t WrappingMultiplyAdd(int64_t a, int64_t b, int64_t addend) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b + addend);
}

}  // namespace

Chains::Chains(Lowering& lowering)
    : lowering_(lowering),
      builder_(lowering.builder),
      module_(lowering.module),
      shapes_(lowering.shapes),
      types_(lowering.types),
      measures_(lowering.measures),
      reporter_(lowering.reporter) {}

Measure Chains::StepOf(const Instruction& at, Id pointer, Id pointee, bool is_exact) {
  const uint32_t stride = module_.Find(types_.Of(pointer), Decoration::ArrayStride).value_or(0);
  if (stride != 0) return {stride};
  if (pointee == 0) return {1};
  const Shape& shape = shapes_.Of(pointee);
  if (shape.size > std::numeric_limits<int32_t>::max()) {
    reporter_.Error(Problem::kLimit, at, "a pointer steps over 2 GiB or more at a time");
  }
  if (is_exact && IsSpecialized(shape)) return measures_.Folded(measures_.SizeOf(shape));
  const auto size = static_cast<uint32_t>(shape.size);
  if (types_.WasGeneric(types_.Of(pointer)) && shape.block == Shape::kNoBlock &&
      !shape.open_ended && size != 0) {
    module_.Decorate(types_.Of(pointer), Decoration::ArrayStride, size);
  }
  return {size};
}

void Chains::Settle(Walk& walk) {
  const int64_t offset = std::exchange(walk.offset, 0);
  if (offset == 0) return;
  // Not Builder::Offset, which would first go through all types to find the quasi-pointer's.
  walk.pointer = builder_.Emit(
      Op::QOffset, types_.quasi(),
      {walk.pointer, static_cast<uint32_t>(offset), static_cast<uint32_t>(offset >> 32)});
}

void Chains::Step(Walk& walk, Id index, uint32_t stride) {
  if (const auto constant = ConstantValue(module_, index)) {
    walk.offset = WrappingMultiplyAdd(*constant, stride, walk.offset);
    return;
  }
  if (stride == 0) return;
  ScaledIndex step{index, stride};
  if (!module_.HasPhysicalPointers()) step = TakeOutFactor(module_, step);
  Settle(walk);
  walk.pointer = builder_.Emit(Op::QStep, types_.quasi(), {walk.pointer, step.index, step.stride});
}

void Chains::Index(Walk& walk, const Shape& sequence, Id index) {
  if (sequence.stride == 0) return;
  const auto constant = ConstantValue(module_, index);
  if (walk.context.layout_code != 0 || (walk.is_exact && IsSpecialized(sequence))) {
    if (constant == 0) return;
    const Measure stride = measures_.StrideOf(sequence, walk.context.layout_code);
    if (stride.count != 0 || sequence.length != 0) {
      Settle(walk);
      walk.pointer = measures_.Advance(walk.pointer, index, stride, /*is_step=*/false);
      return;
    }
  }
  // A constant index stays an index where its offset would not lead back to it.
  const bool is_in_range =
      constant && *constant >= 0 && (sequence.count == 0 || *constant < sequence.count);
  const bool is_scattered = sequence.kind != Shape::kArray && sequence.matrix.row_major;
  if (is_in_range && sequence.length == 0 && !sequence.has_handle && !is_scattered) {
    walk.offset = WrappingMultiplyAdd(*constant, sequence.stride, walk.offset);
    return;
  }
  Settle(walk);
  const bool is_array = sequence.kind == Shape::kArray;
  const MatrixLayout matrix = is_array ? MatrixLayout{} : sequence.matrix;
  walk.pointer = builder_.Emit(
      Op::QIndex, types_.quasi(),
      {walk.pointer, index, sequence.stride, sequence.count, sequence.length,
       is_array ? 0 : sequence.type, matrix.stride, matrix.row_major ? kRowMajorAccess : 0});
}

void Chains::Member(Walk& walk, const Shape& record, uint32_t member) {
  lowering_.contexts.EnterMember(walk.context, record, member);
  const Measure offset =
      walk.is_exact ? measures_.OffsetOf(record, member) : Measure{record.fields[member].offset};
  if (offset.count != 0) {
    Settle(walk);
    walk.pointer = measures_.Advance(walk.pointer, {0, offset.count, offset.unit});
  }
  walk.offset = WrappingMultiplyAdd(offset.constant, 1, walk.offset);
}

void Chains::Lower(const Instruction& instruction) {
  const ChainOperands chain(instruction, types_);
  const Id base = chain.base;
  Id type = chain.type;
  Walk walk{.pointer = base, .context = lowering_.contexts.Of(base)};
  walk.is_exact = lowering_.specialization.IsExact(instruction.result) && !walk.context.is_nominal;
  const auto malformed = [&](const std::string& message) {
    reporter_.Error(Problem::kMalformed, instruction, message);
  };
  if (!types_.IsPointer(base) || !IsType(module_.Def(type).op)) {
    malformed("the base of a chain must be a pointer, with a type to walk");
    return;
  }
  for (const Id index : instruction.operands(chain.base_operand + 1)) {
    if (module_.Def(module_.TypeOf(index)).op != Op::TypeInt) {
      malformed("the index " + reporter_.Name(index) + " is no integer");
      return;
    }
  }
  if (chain.element != 0) {
    walk.context.qualifiers |= walk.context.nearby_qualifiers;
    const Measure step = StepOf(instruction, base, type,
                                walk.is_exact && ConstantValue(module_, chain.element) != 0);
    if (step.count != 0) {
      walk.pointer = measures_.Advance(base, chain.element, step, /*is_step=*/true);
    } else {
      Step(walk, chain.element, static_cast<uint32_t>(step.constant));
    }
  }
  // The array itself may have flowed here.
  if (lowering_.descriptor_levels.contains(type) && module_.Def(base).op != Op::QVariable &&
      types_.Storage(base) != StorageClass::PhysicalStorageBuffer) {
    walk.context.descriptor_levels = lowering_.descriptor_levels[type];
  }
  Words indices = chain.indices;
  for (; !indices.empty() && walk.context.descriptor_levels > 0; indices = indices.subspan(1)) {
    --walk.context.descriptor_levels;
    type = as::SequenceType(module_.Def(type)).element_type();
    walk.pointer = builder_.Emit(Op::QElement, types_.quasi(), {walk.pointer, indices.front()});
  }
  const Shape* shape = &shapes_.Of(type, walk.context.matrix);
  for (const Id index : indices) {
    if (walk.context.layout_code != 0 && !lowering_.contexts.TakesLayout(shape->type))
      walk.context.layout_code = 0;
    if (shape->kind == Shape::kStruct) {
      const int64_t number = ConstantValue(module_, index).value_or(-1);
      if (number < 0 || number >= shape->parts()) {
        malformed("the index " + reporter_.Name(index) + " is no constant member of " +
                  reporter_.Name(shape->type));
        return;
      }
      Member(walk, *shape, static_cast<uint32_t>(number));
      shape = shape->fields[number].shape;
    } else if (shape->IsSequence()) {
      Index(walk, *shape, index);
      shape = shape->element;
    } else {
      malformed("the chain has more indices than " + reporter_.Name(type) + " has levels");
      return;
    }
  }
  walk.context.matrix = shape->matrix;
  if (shape->IsLeaf()) walk.context.layout_code = 0;
  Settle(walk);
  if (walk.pointer == base) walk.pointer = builder_.Emit(Op::QOffset, types_.quasi(), {base, 0, 0});
  builder_.DefineAs(instruction.result, walk.pointer);
  lowering_.contexts.Set(instruction.result, walk.context);
}

}  // namespace qptr::ir
