#include "kernel/bit_packing.h"

#include <algorithm>

#include "kernel/retyping.h"

namespace qptr::ir {
namespace {

Operands WordsOfScalar(Builder& builder, Id scalar) {
  const Module& module = builder.module();
  const Id type = module.TypeOf(scalar);
  const Id word = builder.Uint();
  const uint32_t bits = ComponentBits(module, type);
  if (module.Def(type).op == Op::TypeBool)
    return {builder.Select(word, scalar, builder.Constant(1), builder.Constant(0))};
  if (bits == kWordBits) return {builder.Bitcast(word, scalar)};
  if (bits == 2 * kWordBits)
    return ComponentsOf(builder, builder.Bitcast(builder.WordPair(), scalar));
  if (module.Def(type).op == Op::TypeFloat && bits == 16) {
    const Id pair =
        Assemble(builder, builder.Vector(type, 2), Operands{scalar, builder.Null(type)});
    return {builder.Bitcast(word, pair)};
  }
  Operands words;
  for (uint32_t at = 0; at < bits; at += kWordBits) {
    const Id moved =
        at == 0 ? scalar
                : builder.Emit(Op::ShiftRightLogical, type, {scalar, builder.Constant(at)});
    words.push_back(builder.Emit(Op::UConvert, word, {moved}));
  }
  return words;
}

// Bits past the type's width are ignored.
Id ScalarOfWords(Builder& builder, Id type, Words words) {
  const Module& module = builder.module();
  const uint32_t bits = ComponentBits(module, type);
  if (words.empty()) return builder.Null(type);
  if (module.Def(type).op == Op::TypeBool) {
    return builder.Emit(Op::INotEqual, type,
                        {builder.Apply(Op::BitwiseAnd, words[0], 1), builder.Constant(0)});
  }
  if (bits == kWordBits) return builder.Bitcast(type, words[0]);
  if (bits == 2 * kWordBits)
    return builder.Bitcast(type, Assemble(builder, builder.WordPair(), words));
  if (module.Def(type).op == Op::TypeFloat)
    return builder.Extract(type, builder.Bitcast(builder.Vector(type, 2), words[0]), 0);
  const Id integer = builder.Uint(bits);
  Id sum = builder.Emit(Op::UConvert, integer, {words[0]});
  for (uint32_t number = 1; number < words.size(); ++number) {
    const Id wide = builder.Emit(Op::UConvert, integer, {words[number]});
    const Id moved =
        builder.Emit(Op::ShiftLeftLogical, integer, {wide, builder.Constant(number * kWordBits)});
    sum = builder.Emit(Op::BitwiseOr, integer, {sum, moved});
  }
  return builder.Bitcast(type, sum);
}

}  // namespace

Id ComponentType(const Module& module, Id type) {
  const as::TypeVector vector(module.Def(type));
  return vector.op == Op::TypeVector ? vector.component_type() : type;
}

uint32_t ComponentCount(const Module& module, Id type) {
  constexpr uint32_t kMostComponents = 1024;
  const as::TypeVector vector(module.Def(type));
  return vector.op == Op::TypeVector ? std::clamp(vector.component_count(), 1U, kMostComponents)
                                     : 1;
}

Operands ComponentsOf(Builder& builder, Id value) {
  const Module& module = builder.module();
  const Id type = module.TypeOf(value);
  if (module.Def(type).op != Op::TypeVector) return {value};
  Operands components;
  for (uint32_t number = 0; number < ComponentCount(module, type); ++number)
    components.push_back(PartOf(builder, ComponentType(module, type), value, number));
  return components;
}

uint32_t ComponentBits(const Module& module, Id type) {
  const as::NumberType scalar(module.Def(ComponentType(module, type)));
  if (scalar.op == Op::TypeBool) return 1;
  const bool is_number = scalar.op == Op::TypeInt || scalar.op == Op::TypeFloat;
  return is_number && scalar.width() <= kWidestInteger ? scalar.width() : 0;
}

Operands PackWords(Builder& builder, Words scalars) {
  const Module& module = builder.module();
  Operands packed;
  uint32_t used = 0;  // Of the last word, unless it is full.
  for (const Id scalar : scalars) {
    if (module.Exhausted()) break;
    uint32_t left = ComponentBits(module, module.TypeOf(scalar));
    for (const Id word : WordsOfScalar(builder, scalar)) {
      const uint32_t bits = std::min(left, kWordBits);
      if (used == 0) {
        packed.push_back(word);
      } else {
        const Id moved = builder.Apply(Op::ShiftLeftLogical, word, used);
        packed.back() = builder.Apply2(Op::BitwiseOr, packed.back(), moved);
        if (used + bits > kWordBits)
          packed.push_back(builder.Apply(Op::ShiftRightLogical, word, kWordBits - used));
      }
      used = (used + bits) % kWordBits;
      left -= bits;
    }
  }
  return packed;
}

Operands UnpackWords(Builder& builder, Words words, Id scalar_type, uint32_t count) {
  const uint32_t bits = ComponentBits(builder.module(), scalar_type);
  const auto word_at = [&](uint32_t bit) {
    return bit / kWordBits < words.size() ? words[bit / kWordBits] : builder.Constant(0);
  };
  Operands scalars;
  for (uint32_t number = 0; number < count; ++number) {
    Operands own;
    const uint32_t end = builder.module().Exhausted() ? 0 : (number + 1) * bits;
    for (uint32_t at = number * bits; at < end; at += kWordBits) {
      const uint32_t skipped = at % kWordBits;
      Id word = builder.Apply(Op::ShiftRightLogical, word_at(at), skipped);
      if (skipped + std::min(end - at, kWordBits) > kWordBits) {
        const Id rest =
            builder.Apply(Op::ShiftLeftLogical, word_at(at + kWordBits), kWordBits - skipped);
        word = builder.Apply2(Op::BitwiseOr, word, rest);
      }
      own.push_back(word);
    }
    scalars.push_back(ScalarOfWords(builder, scalar_type, own));
  }
  return scalars;
}

Id Assemble(Builder& builder, Id type, Words components) {
  if (components.size() == 1 && builder.module().TypeOf(components[0]) == type)
    return components[0];
  return builder.Emit(Op::CompositeConstruct, type, components);
}

}  // namespace qptr::ir
