#include "legalize/words.h"

#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

// A narrow type that a module has only for storage can be converted, and no more.
bool CanCompute(const Module& module, const Shape& shape) {
  if (shape.byte || shape.has_bool || shape.has_pointer) return false;
  if (shape.extent >= 4) return true;
  if (shape.kind == Shape::kInteger)
    return module.Has(shape.size == 1 ? Capability::Int8 : Capability::Int16);
  return shape.size == 1 || module.Def(shape.type).count > 1 || module.Has(Capability::Float16);
}

Id NarrowFloatToWord(Builder& builder, Id value, const Shape& shape) {
  const uint32_t lanes = 4 / shape.scalar_size;
  if (CanCompute(builder.module(), shape)) {
    return builder.Bitcast(builder.Uint(),
                           builder.Emit(Op::CompositeConstruct, builder.Vector(shape.type, lanes),
                                        Operands(lanes, value)));
  }
  const Id f32 = builder.Global(Op::TypeFloat, 0, {32});
  const Id wide = builder.Emit(Op::FConvert, f32, {value});
  const Id pair = builder.Emit(Op::CompositeConstruct, builder.Vector(f32, 2), {wide, wide});
  return builder.Emit(Op::ExtInst, builder.Uint(), {builder.Glsl(), GLSLstd450PackHalf2x16, pair});
}

Id WordToNarrowFloat(Builder& builder, Id word, const Shape& shape) {
  if (CanCompute(builder.module(), shape)) {
    return builder.Extract(
        shape.type, builder.Bitcast(builder.Vector(shape.type, 4 / shape.scalar_size), word), 0);
  }
  const Id f32 = builder.Global(Op::TypeFloat, 0, {32});
  const Id pair = builder.Emit(Op::ExtInst, builder.Vector(f32, 2),
                               {builder.Glsl(), GLSLstd450UnpackHalf2x16, word});
  return builder.Emit(Op::FConvert, shape.type, {builder.Extract(f32, pair, 0)});
}

}  // namespace

Id ValueType(Builder& builder, const Shape& leaf) {
  if (leaf.kind == Shape::kPointer) return builder.Pointer();
  if (leaf.type != 0) return leaf.type;
  return leaf.byte || leaf.scalar_size == 4 ? builder.Uint() : builder.Uint(8 * leaf.scalar_size);
}

WordValues ToWords(Builder& builder, Id value, const Shape& shape) {
  const Id u32 = builder.Uint();
  if (shape.extent == 8) {
    const Id pair =
        shape.has_pointer ? builder.ToWordPair(value) : builder.Bitcast(builder.WordPair(), value);
    const Id low = builder.Extract(u32, pair, 0);
    return {low, builder.Extract(u32, pair, 1)};
  }
  if (shape.has_pointer) return {builder.Emit(Op::QToAddress, u32, {value})};
  if (shape.has_bool) return {builder.Select(u32, value, builder.Constant(1), builder.Constant(0))};
  if (shape.byte || shape.extent == 4) return {builder.Bitcast(u32, value)};
  if (shape.kind == Shape::kFloat) return {NarrowFloatToWord(builder, value, shape)};
  return {builder.Emit(Op::UConvert, u32, {value})};
}

Id FromWords(Builder& builder, WordValues words, const Shape& shape) {
  const Id type = ValueType(builder, shape);
  const Id bits = shape.extent == 8
                      ? builder.Emit(Op::CompositeConstruct, builder.WordPair(), words)
                      : words[0];
  if (shape.has_pointer) return builder.FromAddress(bits);
  if (shape.has_bool) {
    const Id own = builder.Apply(Op::BitwiseAnd, bits, shape.size == 1 ? 0xFF : ~0U);
    return builder.Emit(Op::INotEqual, type, {own, builder.Constant(0)});
  }
  if (shape.byte || shape.extent >= 4) return builder.Bitcast(type, bits);
  if (shape.kind == Shape::kFloat) return WordToNarrowFloat(builder, bits, shape);
  return builder.Resize(type, bits, false);
}

Id Reinterpret(Builder& builder, Id value, const Shape& from, const Shape& to) {
  const Module& module = builder.module();
  if (Congruent(from, to)) return value;
  if (CanCompute(module, from) && CanCompute(module, to))
    return builder.Bitcast(ValueType(builder, to), value);
  const auto is_integer = [](const Shape& shape) {
    return shape.kind == Shape::kInteger || shape.IsWordPair();
  };
  if (from.has_pointer && is_integer(to))
    return builder.Emit(Op::QToAddress, ValueType(builder, to), {value});
  if (to.has_pointer && is_integer(from)) return builder.FromAddress(value);
  return FromWords(builder, ToWords(builder, value, from), to);
}

}  // namespace qptr::ir
