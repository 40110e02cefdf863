// Arithmetic on integers of any width, in the integer types that a module has. Internal.

#ifndef QPTR_KERNEL_LIMBS_H_
#define QPTR_KERNEL_LIMBS_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "qptr/builder.h"

namespace qptr::ir {

// One unsigned scalar that is wide enough, or else words, the lowest first. The bits of the last
// limb that lie past `bits` may be anything.
struct Limbs {
  uint32_t bits = 0;
  Operands limbs = {};
};

// Two operands have one width. Nothing has a width of zero.
class LimbMath {
 public:
  explicit LimbMath(Builder& builder);

  bool HasWidth(uint32_t bits) const { return (widths_ & bits) != 0; }
  uint32_t LimbBits(uint32_t bits) const;

  Limbs Constant(uint32_t bits, uint64_t value);
  // Missing words are zero.
  Limbs FromWords(uint32_t bits, Operands words);
  Operands ToWords(const Limbs& a, bool is_signed = false);
  Limbs Resize(const Limbs& a, uint32_t bits, bool is_signed = false);

  Limbs Bitwise(Op op, Limbs a, const Limbs& b);
  Limbs Not(Limbs a);
  Limbs Select(Id condition, Limbs if_true, const Limbs& if_false);
  // `amount` is a word.
  Limbs Shift(Op op, const Limbs& a, Id amount);
  Limbs Add(const Limbs& a, const Limbs& b) { return Sum(Op::IAdd, a, b); }
  Limbs Subtract(const Limbs& a, const Limbs& b) { return Sum(Op::ISub, a, b); }
  Limbs Negate(const Limbs& a) { return Subtract(Constant(a.bits, 0), a); }
  Limbs NegateIf(Id condition, const Limbs& a) { return Select(condition, Negate(a), a); }
  Limbs Multiply(const Limbs& a, const Limbs& b);
  // For each of SPIR-V's divisions and remainders.
  Limbs Divide(Op op, const Limbs& a, const Limbs& b);

  // These give a bool.
  Id Equal(const Limbs& a, const Limbs& b);
  Id Less(const Limbs& a, const Limbs& b, bool is_signed = false);
  Id IsNegative(const Limbs& a) { return Less(a, Constant(a.bits, 0), true); }

  // Gives a word.
  Id CountBits(const Limbs& a);
  Limbs Reverse(const Limbs& a);

  Id ToFloat(Id type, const Limbs& a, bool is_signed);
  Limbs FromFloat(uint32_t bits, Id value, bool is_signed);

 private:
  // An operation on one limb, left out if constants decide it.
  Id Apply(Op op, Id a, Id b);
  Id ShiftBy(Op op, Id limb, uint32_t amount) { return Apply(op, limb, builder_.Constant(amount)); }
  Id Test(Op op, Id a, Id b) { return builder_.Emit(op, builder_.Bool(), {a, b}); }
  Id Choose(Id condition, Id if_true, Id if_false);
  Id Glsl(uint32_t number, Id type, WordList arguments);
  // The limbs, with the unused bits made copies of the sign or zeros.
  Operands Extended(const Limbs& a, bool is_signed);
  Id HighestBit(const Limbs& a);  // -1 for zero.
  Id Fill(Id top_word, bool is_signed);
  Limbs Sum(Op op, Limbs a, const Limbs& b);
  std::pair<Limbs, Limbs> DivideUnsigned(const Limbs& a, const Limbs& b);
  Id DivisionFunction(uint32_t words, Id pair_type);
  Id PowerOfTwo(Id float_type, int exponent);

  Builder& builder_;
  Module& module_;
  uint32_t widths_ = 32;  // The sum of those that may be used.
  absl::flat_hash_map<uint32_t, Id> divisions_;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_LIMBS_H_
