#include "lower/measures.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLargestUnit = std::numeric_limits<int32_t>::max();

// The largest unit that both parts are a multiple of.
uint32_t CommonUnit(Measure measure) {
  return static_cast<uint32_t>(std::gcd<int64_t>(measure.unit, measure.constant));
}

}  // namespace

Id Measures::Compute(Op op, Id type, WordList operands) {
  const auto is_constant = [&](Id id) { return IsConstant(module_.Def(id).op); };
  if (!std::ranges::all_of(operands, is_constant)) return builder_.Emit(op, type, operands);
  Operands words = {Word(op)};
  words.insert(words.end(), operands.begin(), operands.end());
  return builder_.Global(Op::SpecConstantOp, type, words);
}

Id Measures::Apply(Op op, Id value, int64_t constant) {
  if (constant == (op == Op::IMul || op == Op::UDiv ? 1 : 0)) return value;
  return Compute(op, builder_.Uint(), {value, builder_.Constant(static_cast<uint32_t>(constant))});
}

Id Measures::Choose(Op test, Id left, Id right, Id if_true, Id if_false) {
  if (if_true == if_false) return if_true;
  const Id holds = Compute(test, builder_.Bool(), {left, right});
  return Compute(Op::Select, builder_.Uint(), {holds, if_true, if_false});
}

Id Measures::CountOf(Measure measure, uint32_t unit) {
  if (measure.count == 0)
    return builder_.Constant(static_cast<uint32_t>(RoundUp(measure.constant, unit) / unit));
  const uint32_t fine = std::gcd(measure.unit, unit);
  const uint32_t divisor = unit / fine;
  const Id scaled = Apply(Op::IMul, measure.count, measure.unit / fine);
  const Id sum = Apply(Op::IAdd, scaled, RoundUp(measure.constant, fine) / fine + divisor - 1);
  return Apply(Op::UDiv, sum, divisor);
}

Measure Measures::Folded(Measure measure) {
  if (measure.count == 0) return measure;
  const uint32_t unit = CommonUnit(measure);
  return {0, CountOf(measure, unit), unit};
}

Measure Measures::Sum(Measure a, Measure b) {
  if (a.count == 0) std::swap(a, b);
  a.constant = Saturate(a.constant + std::exchange(b.constant, 0));
  if (b.count == 0) return a;
  const uint32_t unit = std::gcd(a.unit, b.unit);
  const Id first = CountOf({0, a.count, a.unit}, unit);
  return {a.constant, Compute(Op::IAdd, builder_.Uint(), {first, CountOf(b, unit)}), unit};
}

Measure Measures::Larger(Measure a, Measure b) {
  if (a.count == 0) std::swap(a, b);
  if (a.count == 0) return {std::max(a.constant, b.constant)};
  if (b.count == 0 && b.constant <= a.constant) return a;
  const auto unit = static_cast<uint32_t>(
      std::gcd<int64_t>(CommonUnit(a), b.count != 0 ? CommonUnit(b) : b.constant));
  const Id first = CountOf(a, unit);
  const Id second = CountOf(b, unit);
  return {0, Choose(Op::ULessThan, first, second, second, first), unit};
}

Measure Measures::Times(Measure measure, Id count) {
  if (measure.count == 0 && measure.constant == 0) return {};
  if (measure.count == 0)
    return {0, count, static_cast<uint32_t>(std::min(measure.constant, kLargestUnit))};
  measure = Folded(measure);
  return {0, Compute(Op::IMul, builder_.Uint(), {measure.count, count}), measure.unit};
}

Measure Measures::RoundedUp(Measure measure, uint32_t alignment) {
  if (measure.count != 0 && measure.unit % alignment != 0)
    return {0, CountOf(measure, alignment), alignment};
  measure.constant = RoundUp(measure.constant, alignment);
  return measure;
}

// Only SConvert is allowed in every version, and an addition changes the signedness.
Id Measures::LengthOf(const Shape& array) {
  if (array.length == 0) return builder_.Constant(array.count);
  const Id word = builder_.Uint();
  if (module_.TypeOf(array.length) == word) return array.length;
  const uint32_t width = builder_.WidthOf(array.length);
  if (width == 32) return Compute(Op::IAdd, word, {array.length, builder_.Constant(0)});
  const Id resized = Compute(Op::SConvert, word, {array.length});
  return width > 32 ? resized : Apply(Op::BitwiseAnd, resized, (int64_t{1} << width) - 1);
}

Measure Measures::MatrixStride(Id layout_code, uint32_t times) {
  const uint32_t unit = std::clamp(matrix_unit_, 1U, 1U << 30);
  return {0, Apply(Op::IMul, Apply(Op::UDiv, layout_code, int64_t{2} * unit), times), unit};
}

Measure Measures::ByLayout(Id layout_code, const Shape& shape, int64_t plain, Measure by_columns,
                           Measure by_rows) {
  const uint32_t unit = std::gcd(matrix_unit_, shape.scalar_size);
  const Id zero = builder_.Constant(0);
  const Id column_major = CountOf(by_columns, unit);
  const Id row_major = CountOf(by_rows, unit);
  const Id decorated =
      Choose(Op::IEqual, Apply(Op::BitwiseAnd, layout_code, 1), zero, column_major, row_major);
  if (by_columns.count == 0 && by_columns.constant == plain) return {0, decorated, unit};
  return {0, Choose(Op::IEqual, layout_code, zero, CountOf({plain}, unit), decorated), unit};
}

Measure Measures::SizeOf(const Shape& shape, Id layout_code) {
  if (layout_code != 0 && shape.kind == Shape::kMatrix) {
    const Measure by_columns = MatrixStride(layout_code, shape.count);
    return ByLayout(layout_code, shape, shape.size, by_columns,
                    MatrixStride(layout_code, shape.element->count));
  }
  if (!IsSpecialized(shape) && (layout_code == 0 || !MatrixLayoutOf(shape))) return {shape.size};
  if (shape.kind == Shape::kStruct) return RecordOf(shape).size;
  if (shape.count == 0) return {};
  const Measure stride = StrideOf(shape, layout_code);
  if (stride.count == 0 && shape.length == 0) return {shape.size};
  return Times(stride, LengthOf(shape));
}

Measure Measures::StrideOf(const Shape& sequence, Id layout_code) {
  if (sequence.kind == Shape::kArray) {
    if (module_.Find(sequence.type, Decoration::ArrayStride).value_or(0) != 0)
      return {sequence.stride};
    return RoundedUp(SizeOf(*sequence.element, layout_code), sequence.alignment);
  }
  if (layout_code == 0) return {sequence.stride};
  const Measure lines = MatrixStride(layout_code, 1);
  const Measure scalars{sequence.scalar_size};
  const bool is_matrix = sequence.kind == Shape::kMatrix;
  return ByLayout(layout_code, sequence, sequence.stride, is_matrix ? lines : scalars,
                  is_matrix ? scalars : lines);
}

std::vector<bool> Measures::PlacedMembers(const Shape& record) const {
  std::vector<bool> is_placed(record.parts());
  module_.ForEachAnnotation(record.type, [&](const Instruction& annotation) {
    if (annotation.op != Op::MemberDecorate) return;
    const as::MemberDecorate member(annotation);
    if (member.decoration() == Decoration::Offset && member.member() < is_placed.size())
      is_placed[member.member()] = true;
  });
  return is_placed;
}

const Measures::Record& Measures::RecordOf(const Shape& shape) {
  if (const Record* known = records_.Find(shape.index)) return *known;
  const std::vector<bool> is_placed = PlacedMembers(shape);
  const bool is_packed = module_.Has(shape.type, Decoration::CPacked);
  Record record;
  Measure end;
  for (uint32_t number = 0; number < shape.parts(); ++number) {
    const auto [nominal, member] = shape.fields[number];
    if (is_placed[number]) record.size = Larger(record.size, end);
    const Measure offset =
        is_placed[number] ? Measure{nominal} : RoundedUp(end, is_packed ? 1 : member->alignment);
    record.offsets.push_back(offset);
    end = Sum(offset, SizeOf(*member));
  }
  record.size = RoundedUp(Larger(record.size, end), shape.alignment);
  return records_[shape.index] = std::move(record);
}

Measure Measures::OffsetOf(const Shape& record, uint32_t member) {
  if (!HasMovingParts(record)) return {record.fields[member].offset};
  return RecordOf(record).offsets[member];
}

bool Measures::HasMovingParts(const Shape& shape) {
  if (!IsSpecialized(shape)) return false;
  if (shape.kind == Shape::kArray) {
    const bool has_stride = module_.Find(shape.type, Decoration::ArrayStride).value_or(0) != 0;
    return has_stride ? HasMovingParts(*shape.element) : shape.element->specialized;
  }
  if (const uint8_t* known = has_moving_parts_.Find(shape.index)) return *known != 0;
  const std::vector<bool> is_placed = PlacedMembers(shape);
  bool moves = false;
  for (uint32_t number = 0; number < shape.parts() && !moves; ++number) {
    moves = HasMovingParts(*shape.fields[number].shape) ||
            (number > 0 && !is_placed[number] && shape.fields[number - 1].shape->specialized);
  }
  has_moving_parts_[shape.index] = moves ? 1 : 0;
  return moves;
}

Id Measures::Advance(Id pointer, Measure offset) {
  if (offset.count != 0) pointer = builder_.Element(pointer, offset.count, offset.unit, 0);
  return builder_.Offset(pointer, offset.constant);
}

Id Measures::Advance(Id pointer, Id index, Measure stride, bool is_step) {
  const auto constant = ConstantValue(module_, index);
  if (constant == 0 || (stride.count == 0 && stride.constant == 0)) return pointer;
  if (stride.count == 0) {
    if (constant) return builder_.Offset(pointer, SaturatingMultiply(*constant, stride.constant));
    stride.unit = static_cast<uint32_t>(std::min(stride.constant, kLargestUnit));
  } else {
    stride = Folded(stride);
    // The product is made in 32 bits, or in 64 if the index has them.
    const Id type = builder_.WidthOf(index) == 64 ? module_.TypeOf(index) : builder_.Uint();
    if (builder_.WidthOf(index) < 32) index = Compute(Op::SConvert, type, {index});
    const Id count =
        builder_.WidthOf(index) == 64 ? Compute(Op::SConvert, type, {stride.count}) : stride.count;
    index = constant == 1 ? count : Compute(Op::IMul, type, {index, count});
  }
  return is_step ? builder_.Step(pointer, index, stride.unit)
                 : builder_.Element(pointer, index, stride.unit, 0);
}

}  // namespace qptr::ir
