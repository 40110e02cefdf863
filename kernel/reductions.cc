#include "kernel/reductions.h"

#include "kernel/bit_packing.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

using enum Op;
using enum Reduction::Identity;

constexpr Reduction kReductions[] = {
    {GroupIAdd, GroupNonUniformIAdd, TypeInt, IAdd, 0, kZero},
    {GroupFAdd, GroupNonUniformFAdd, TypeFloat, FAdd, 0, kZero},
    {GroupIMulKHR, GroupNonUniformIMul, TypeInt, IMul, 0, kOne},
    {GroupFMulKHR, GroupNonUniformFMul, TypeFloat, FMul, 0, kOne},
    {GroupUMin, GroupNonUniformUMin, TypeInt, ExtInst, GLSLstd450UMin, kAllOnes},
    {GroupSMin, GroupNonUniformSMin, TypeInt, ExtInst, GLSLstd450SMin, kGreatest},
    {GroupFMin, GroupNonUniformFMin, TypeFloat, ExtInst, GLSLstd450NMin, kGreatest},
    {GroupUMax, GroupNonUniformUMax, TypeInt, ExtInst, GLSLstd450UMax, kZero},
    {GroupSMax, GroupNonUniformSMax, TypeInt, ExtInst, GLSLstd450SMax, kLeast},
    {GroupFMax, GroupNonUniformFMax, TypeFloat, ExtInst, GLSLstd450NMax, kLeast},
    {GroupBitwiseAndKHR, GroupNonUniformBitwiseAnd, TypeInt, BitwiseAnd, 0, kAllOnes},
    {GroupBitwiseOrKHR, GroupNonUniformBitwiseOr, TypeInt, BitwiseOr, 0, kZero},
    {GroupBitwiseXorKHR, GroupNonUniformBitwiseXor, TypeInt, BitwiseXor, 0, kZero},
    {GroupLogicalAndKHR, GroupNonUniformLogicalAnd, TypeBool, BitwiseAnd, 0, kOne},
    {GroupLogicalOrKHR, GroupNonUniformLogicalOr, TypeBool, BitwiseOr, 0, kZero},
    {GroupLogicalXorKHR, GroupNonUniformLogicalXor, TypeBool, BitwiseXor, 0, kZero},
};

}  // namespace

const Reduction* Reduction::Of(Op op) {
  for (const Reduction& reduction : kReductions) {
    if (op == reduction.uniform || op == reduction.non_uniform) return &reduction;
  }
  return nullptr;
}

Id Reduction::Combine(Builder& builder, Id a, Id b) const {
  const Id type = builder.module().TypeOf(a);
  if (op == Op::ExtInst) return builder.Emit(op, type, {builder.Glsl(), glsl, a, b});
  return builder.Emit(op, type, {a, b});
}

Id Reduction::IdentityOf(Builder& builder, Id type) const {
  const uint32_t width = ComponentBits(builder.module(), type);
  const uint64_t sign = uint64_t{1} << (width - 1), all = sign | (sign - 1);
  const uint32_t fraction = width == 16 ? 10 : width == 32 ? 23 : 52;
  const uint64_t infinity = (sign - 1) >> fraction << fraction;
  const uint64_t of_float[] = {0, infinity >> 1 & infinity, 0, infinity, sign | infinity};
  const uint64_t of_integer[] = {0, 1, all, sign - 1, sign};
  const uint64_t bits = (operand_type == Op::TypeFloat ? of_float : of_integer)[identity];
  Operands words = {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> kWordBits)};
  words.resize(WordCount(width));
  return builder.Global(Op::Constant, type, words);
}

}  // namespace qptr::ir
