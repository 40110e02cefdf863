#include "kernel/odd_memory.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "kernel/bit_packing.h"
#include "kernel/constant_bytes.h"
#include "kernel/retyping.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kWordBytes = 4;

uint32_t ByteCount(uint32_t bits) { return (bits + 7) / 8; }

struct Piece {
  uint32_t bytes;
  Id type;
  Access access;
};

// The largest access that fits the bytes from `at` to `end`.
Piece PieceAt(Builder& builder, const LimbMath& math, const Access& whole, uint32_t at,
              uint32_t end) {
  Access access = AccessAt(builder, whole, at);
  for (const uint32_t bytes : {kWordBytes, 2U, 1U}) {
    if (at + bytes <= end && math.HasWidth(bytes * 8))
      return {bytes, builder.Uint(bytes * 8), access};
  }
  access.flags |= kByteAccess;
  return {1, builder.Uint(), access};
}

// Recurses as deep as the shape.
bool IsCramped(const Shape& shape, const LimbMath& math,
               absl::flat_hash_map<uint32_t, bool>& known) {
  if (!shape.has_narrow) return false;
  if (shape.kind == Shape::kInteger) return math.LimbBits(shape.bytes * 8) > shape.size * 8;
  if (shape.element != nullptr) return IsCramped(*shape.element, math, known);
  if (known.contains(shape.index)) return known[shape.index];
  const bool is_cramped = std::ranges::any_of(
      shape.fields, [&](const Field& field) { return IsCramped(*field.shape, math, known); });
  return known[shape.index] = is_cramped;
}

// Zero if the constant has no known bytes.
Id AsWords(Builder& builder, Shapes& shapes, Id constant, uint32_t count) {
  const Id type = ArrayType(builder, builder.Uint(), count);
  if (builder.module().Def(constant).op == Op::ConstantNull) return builder.Null(type);
  const std::optional<std::string> bytes = BytesOfConstant(builder.module(), shapes, constant);
  if (!bytes || (bytes->size() + kWordBytes - 1) / kWordBytes != count) return 0;
  Operands words(count);
  for (size_t at = 0; at < bytes->size(); ++at)
    words[at / kWordBytes] |= uint32_t{static_cast<uint8_t>((*bytes)[at])} << at % kWordBytes * 8;
  for (uint32_t& word : words) word = builder.Constant(word);
  return builder.Global(Op::ConstantComposite, type, words);
}

}  // namespace

Access AccessAt(Builder& builder, Access access, int64_t offset) {
  access.pointer = builder.Offset(access.pointer, offset);
  access.memory = access.memory.At(offset);
  return access;
}

Limbs LoadLimbs(Builder& builder, LimbMath& math, uint32_t bits, const Access& access) {
  const uint32_t end = ByteCount(bits);
  if (end * 8 == math.LimbBits(bits)) return {bits, {builder.Load(builder.Uint(end * 8), access)}};
  Operands words;
  for (uint32_t at = 0; at < end;) {
    const Piece piece = PieceAt(builder, math, access, at, end);
    const Id word = builder.Resize(builder.Uint(), builder.Load(piece.type, piece.access), false);
    if (at % kWordBytes == 0) {
      words.push_back(word);
    } else {
      const Id moved = builder.Apply(Op::ShiftLeftLogical, word, at % kWordBytes * 8);
      words.back() = builder.Apply2(Op::BitwiseOr, words.back(), moved);
    }
    at += piece.bytes;
  }
  return math.FromWords(bits, words);
}

void StoreLimbs(Builder& builder, LimbMath& math, const Limbs& value, const Access& access) {
  const uint32_t end = ByteCount(value.bits);
  if (end * 8 == math.LimbBits(value.bits))
    return builder.Store(math.Resize(value, end * 8).limbs[0], access);
  const Operands words = math.ToWords(value);
  for (uint32_t at = 0; at < end;) {
    const Piece piece = PieceAt(builder, math, access, at, end);
    Id word = builder.Apply(Op::ShiftRightLogical, words[at / kWordBytes], at % kWordBytes * 8);
    if ((piece.access.flags & kByteAccess) != 0) word = builder.Apply(Op::BitwiseAnd, word, 0xFF);
    builder.Store(builder.Resize(piece.type, word, false), piece.access);
    at += piece.bytes;
  }
}

void UntypeCrampedVariables(Builder& builder, const LimbMath& math, Reporter& reporter) {
  Module& module = builder.module();
  Shapes shapes(module);
  absl::flat_hash_map<uint32_t, bool> known;
  const auto is_cramped = [&](Id type) { return IsCramped(shapes.Of(type), math, known); };
  for (auto* section : {&module.globals, &module.code}) {
    const size_t end = section->size();  // The builder adds constants to the globals meanwhile.
    for (size_t at = 0; at < end; ++at) {
      Instruction variable = (*section)[at];
      if (variable.op != Op::QVariable) continue;
      const VariableOp old(variable);
      if (is_cramped(old.declared))
        variable = module.With(variable, as::QVariable::kDeclaredType, 0);
      if (is_cramped(module.TypeOf(old.initializer))) {
        const auto count = static_cast<uint32_t>(RoundUp(old.size, kWordBytes) / kWordBytes);
        const Id words = AsWords(builder, shapes, old.initializer, count);
        if (words == 0 && !module.Exhausted()) {
          reporter.Error(Problem::kInexpressible, variable,
                         "this initializer mixes integers of under 16 bits with pointers or "
                         "specialization constants",
                         "declare the Int8 and Int16 capabilities");
        }
        variable = module.With(variable, as::QVariable::kInitializer, words);
        variable = module.With(variable, as::QVariable::kSize, count * kWordBytes);
        variable = module.With(variable, as::QVariable::kDeclaredType, module.TypeOf(words));
      }
      (*section)[at] = variable;
    }
  }
}

}  // namespace qptr::ir
