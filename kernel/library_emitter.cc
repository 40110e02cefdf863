#include "kernel/library_emitter.h"

#include <algorithm>
#include <bit>

#include "kernel/bit_packing.h"
#include "qptr/named_operands.h"

namespace qptr::ir::library {
namespace {

constexpr uint32_t kMostLanes = 16;

}  // namespace

Numbers::Numbers(const Module& module, Id type) : scalar(type) {
  if (const as::TypeVector vector(module.Def(type)); vector.op == Op::TypeVector) {
    if (vector.component_count() < 2 || vector.component_count() > kMostLanes) return;
    scalar = as::SequenceType(vector).element_type();
    count = vector.component_count();
  }
  const as::NumberType number(module.Def(scalar));
  width = number.width();
  is_integer = number.op == Op::TypeInt && width != 0 && width <= kWidestInteger;
  const bool is_ieee = number.op == Op::TypeFloat && number.count == 1;
  is_float = is_ieee && (width == 16 || width == 32 || width == 64);
}

Id Emitter::IntegerOfBits(uint32_t width, absl::FunctionRef<bool(uint32_t)> is_set) {
  Operands words((width + 31) / 32, 0);
  for (uint32_t bit = 0; bit < width; ++bit) words[bit / 32] |= uint32_t{is_set(bit)} << bit % 32;
  module().CountGrowth(words.size() - 1);
  return Global(Op::Constant, Uint(width), words);
}

Id Emitter::Integer(uint32_t width, int64_t value) {
  if (width == 32) return Constant(static_cast<uint32_t>(value));
  return IntegerOfBits(width, [&](uint32_t bit) { return (value >> std::min(bit, 63U) & 1) != 0; });
}

Id Emitter::Mask(uint32_t width, uint32_t begin, uint32_t end) {
  return IntegerOfBits(width, [&](uint32_t bit) { return begin <= bit && bit < end; });
}

Id Emitter::Real(uint32_t width, double value) {
  if (width == 32)
    return Global(Op::Constant, Float(32), {std::bit_cast<uint32_t>(static_cast<float>(value))});
  const auto bits = std::bit_cast<uint64_t>(value);
  return Global(Op::Constant, Float(64),
                {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)});
}

Id Emitter::Extended(GLSLstd450 instruction, const Operands& arguments, Id type) {
  Operands operands = {Glsl(), Word(instruction)};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return Emit(Op::ExtInst, type != 0 ? type : TypeOf(arguments[0]), operands);
}

Id Emitter::Call(std::string_view name, uint32_t width, Operands arguments) {
  const Linker::Function function = linker_.Need(name, width);
  arguments.insert(arguments.begin(), function.id);
  return Emit(Op::FunctionCall, function.result_type, arguments);
}

Id Emitter::ToWidth(uint32_t width, Id integer, bool is_signed) {
  if (WidthOf(integer) == width) return integer;
  return Emit(is_signed ? Op::SConvert : Op::UConvert, Uint(width), {integer});
}

Id Emitter::ToBits(Id value) {
  const Numbers type = NumbersOf(value);
  if (!type.is_float) return value;
  if (type.width == 16)
    value = Emit(Op::CompositeConstruct, Vector(type.scalar, 2), {value, Null(type.scalar)});
  return Bitcast(type.width == 64 ? WordPair() : Uint(), value);
}

Id Emitter::FromBits(Id type, Id bits) {
  const Numbers numbers(module(), type);
  if (!numbers.is_float) return bits;
  return numbers.width == 16 ? Extract(type, Bitcast(Vector(type, 2), bits), 0)
                             : Bitcast(type, bits);
}

Id Emitter::Lane(Id value, uint32_t lane) {
  const Numbers type = NumbersOf(value);
  const Instruction definition = module().Def(value);
  if (definition.op == Op::ConstantComposite && TypeOf(definition[lane]) == type.scalar) {
    value = definition[lane];
  } else if (type.count > 1) {
    value = Extract(type.scalar, value, lane);
  }
  return type.is_integer ? Bitcast(Uint(type.width), value) : value;
}

Operands Emitter::Lanes(Id value) {
  Operands lanes;
  for (uint32_t lane = 0; lane < NumbersOf(value).count; ++lane) lanes.push_back(Lane(value, lane));
  return lanes;
}

Id Emitter::Join(Id type, absl::FunctionRef<Id(uint32_t)> make) {
  const Numbers numbers(module(), type);
  Operands lanes;
  for (uint32_t lane = 0; lane < numbers.count; ++lane)
    lanes.push_back(Bitcast(numbers.scalar, make(lane)));
  return numbers.count == 1 ? lanes[0] : Emit(Op::CompositeConstruct, type, lanes);
}

Id Emitter::Map(Id type, Words arguments, absl::FunctionRef<Id(const Operands&)> make) {
  return Join(type, [&](uint32_t lane) {
    Operands scalars;
    for (const Id argument : arguments) scalars.push_back(Lane(argument, lane));
    return make(scalars);
  });
}

}  // namespace qptr::ir::library
