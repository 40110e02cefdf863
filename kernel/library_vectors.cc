#include "kernel/library_vectors.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "kernel/library_conversions.h"
#include "qptr/operations.h"

namespace qptr::ir::library {
namespace {

using enum OpenCLLIB::Entrypoints;

constexpr uint32_t kHalfSize = 2;

uint32_t SizeOf(const Numbers& type) { return std::bit_ceil((type.width + 7) / 8); }

// Such a vector has no padding. It is aligned only as its lanes are, and legalizing takes it apart
// where the layout has no vector.
bool MovesWhole(const Numbers& lanes) {
  return (lanes.count == 2 || lanes.count == 4) && lanes.width == 8 * SizeOf(lanes) &&
         lanes.width <= 64;
}

// The first lane of vector number `index`. Only the aligned forms pad three lanes to four.
Id FirstLane(Emitter& e, Builtin builtin, Id pointer, Id index, uint32_t count, uint32_t size) {
  const bool is_aligned =
      builtin == Vloada_halfn || builtin == Vstorea_halfn || builtin == Vstorea_halfn_r;
  const uint32_t stride = (is_aligned ? std::bit_ceil(count) : count) * size;
  const std::optional<int64_t> constant = ConstantValue(e.module(), index);
  if (constant && *constant == static_cast<int32_t>(*constant))
    return e.Offset(pointer, *constant * stride);
  return e.Step(pointer, index, stride);
}

// A module that only stores halves has neither Float16 nor Int16, and moves them as two bytes.
Id LoadHalfBits(Emitter& e, Id pointer) {
  if (e.module().Has(Capability::Int16))
    return e.ToWidth(32, e.Load(e.Uint(16), {.pointer = pointer}));
  const Id low = e.Load(e.Uint(), {.pointer = pointer, .flags = kByteAccess});
  const Id high = e.Load(e.Uint(), {.pointer = e.Offset(pointer, 1), .flags = kByteAccess});
  return e.Do(Op::BitwiseOr, low, e.DoWith(Op::ShiftLeftLogical, high, 8));
}

void StoreHalfBits(Emitter& e, Id pointer, Id bits) {
  if (e.module().Has(Capability::Int16)) return e.Store(e.ToWidth(16, bits), {.pointer = pointer});
  e.Store(e.DoWith(Op::BitwiseAnd, bits, 0xFF), {.pointer = pointer, .flags = kByteAccess});
  const Id high = e.DoWith(Op::ShiftRightLogical, bits, 8);
  e.Store(high, {.pointer = e.Offset(pointer, 1), .flags = kByteAccess});
}

// The number of scalars is a power of two.
Operands GroupInVectors(Emitter& e, Words scalars) {
  const auto count = static_cast<uint32_t>(std::min<size_t>(scalars.size(), 4));
  const Id type = e.Vector(e.TypeOf(scalars[0]), count);
  Operands vectors;
  for (; !scalars.empty(); scalars = scalars.subspan(count))
    vectors.push_back(e.Emit(Op::CompositeConstruct, type, scalars.first(count)));
  return vectors;
}

// The lowest bits of the index name a lane, and each of the next halves the vectors. The rest are
// ignored.
Id ChooseLane(Emitter& e, Operands vectors, Id index) {
  const Id type = e.TypeOf(vectors[0]);
  const Numbers lanes(e.module(), type);
  for (auto half = static_cast<uint32_t>(vectors.size() / 2); half != 0; half /= 2) {
    const Id bit = e.DoWith(Op::BitwiseAnd, index, int64_t{half} * lanes.count);
    const Id is_set = e.TestWith(Op::INotEqual, bit, 0);
    for (uint32_t at = 0; at < half; ++at)
      vectors[at] = e.Select(type, is_set, vectors[at + half], vectors[at]);
  }
  return e.Emit(Op::VectorExtractDynamic, lanes.scalar,
                {vectors[0], e.DoWith(Op::BitwiseAnd, index, lanes.count - 1)});
}

}  // namespace

Id LoadLanes(Emitter& e, Builtin builtin, Id type, Words arguments) {
  const Numbers lanes(e.module(), type);
  const uint32_t size = builtin == Vloadn ? SizeOf(lanes) : kHalfSize;
  const Id first = FirstLane(e, builtin, arguments[1], arguments[0], lanes.count, size);
  if (builtin == Vloadn && MovesWhole(lanes))
    return e.Load(type, {.pointer = first, .memory = {.alignment = size}});
  return e.Join(type, [&](uint32_t lane) {
    const Id pointer = e.Offset(first, lane * size);
    if (builtin == Vloadn) return e.Load(lanes.scalar, {.pointer = pointer});
    const Id bits = LoadHalfBits(e, pointer);
    if (lanes.width == 16) return e.FromBits(lanes.scalar, bits);
    return Demote(e, lanes.scalar, e.Call("from_half_bits", 32, {bits}));
  });
}

void StoreScalars(Emitter& e, Id pointer, Words scalars) {
  int64_t offset = 0;
  for (const Id scalar : scalars) {
    e.Store(scalar, {.pointer = e.Offset(pointer, offset)});
    offset += SizeOf(e.NumbersOf(scalar));
  }
}

void StoreLanes(Emitter& e, Builtin builtin, Words arguments) {
  const Id value = arguments[0];
  const Numbers lanes = e.NumbersOf(value);
  const uint32_t size = builtin == Vstoren ? SizeOf(lanes) : kHalfSize;
  const Id first = FirstLane(e, builtin, arguments[2], arguments[1], lanes.count, size);
  if (builtin == Vstoren && MovesWhole(lanes))
    return e.Store(value, {.pointer = first, .memory = {.alignment = size}});
  const Operands scalars = e.Lanes(value);
  if (builtin == Vstoren) return StoreScalars(e, first, scalars);
  const auto mode = arguments.size() > 3 ? static_cast<spv::FPRoundingMode>(arguments[3])
                                         : spv::FPRoundingMode::RTE;
  for (uint32_t lane = 0; lane < lanes.count; ++lane) {
    const Id scalar = scalars[lane];
    const Id bits = lanes.width == 16 ? e.ToBits(scalar) : HalfBits(e, scalar, mode);
    StoreHalfBits(e, e.Offset(first, lane * size), bits);
  }
}

Id ShuffleLanes(Emitter& e, Id type, Words arguments) {
  Operands choices;
  for (const Id source : arguments.first(arguments.size() - 1)) {
    for (const Id scalar : e.Lanes(source)) choices.push_back(scalar);
  }
  choices.resize(std::bit_ceil(choices.size()), Id{choices[0]});
  Operands groups;
  return e.Join(type, [&](uint32_t lane) {
    const Id mask = e.Lane(arguments.back(), lane);
    if (const std::optional<int64_t> constant = ConstantValue(e.module(), mask))
      return choices[static_cast<uint64_t>(*constant) % choices.size()];
    if (choices.size() == 1) return choices[0];
    if (groups.empty()) groups = GroupInVectors(e, choices);
    return ChooseLane(e, groups, e.ToWidth(32, mask));
  });
}

Id SelectLanes(Emitter& e, Builtin builtin, Id type, Words arguments) {
  const Numbers lanes(e.module(), type);
  return e.Map(type, arguments, [&](const Operands& x) {
    if (builtin == Bitselect) {
      const Id a = e.ToBits(x[0]);
      const Id differing = e.Do(Op::BitwiseXor, a, e.ToBits(x[1]));
      const Id flipped = e.Do(Op::BitwiseAnd, differing, e.ToBits(x[2]));
      return e.FromBits(lanes.scalar, e.Do(Op::BitwiseXor, a, flipped));
    }
    const Id is_set = lanes.count == 1 ? e.TestWith(Op::INotEqual, x[2], 0) : e.IsNegative(x[2]);
    return e.Choose(is_set, x[1], x[0]);
  });
}

}  // namespace qptr::ir::library
