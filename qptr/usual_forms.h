// Internal: the usual forms of the core instructions, as a table. An instruction that has one fits
// the grammar and the rules of structure_rules.h, which saves going through them one by one.

#ifndef QPTR_QPTR_USUAL_FORMS_H_
#define QPTR_QPTR_USUAL_FORMS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "qptr/structure_rules.h"

namespace qptr::ir::internal::rules {

// A set of Kind, which may also have the id 0.
enum class Kinds : uint8_t { kNone = 0, kZero = 0x80 };
constexpr Kinds Only(Kind kind) { return static_cast<Kinds>(1 << Word(kind)); }

// Where in a module an instruction stands. These are bits, so that a form can name several.
enum State : uint8_t {
  kGlobals = 1,
  kOutside = 2,  // Of any function, after the first.
  kParameters = 4,
  kFirstBlock = 8,
  kLaterBlock = 16,
  kBetweenBlocks = 32,
  kGraph = 64,
};
inline constexpr uint8_t kAnyBlock = kFirstBlock | kLaterBlock;

// Covers the operands that take one word and bring no parameters with them.
struct alignas(32) UsualForm {
  static constexpr size_t kMostWords = 12;

  struct Operand {
    // The literals below it fit. As an unsigned word, -1 lets in all but the largest.
    int8_t literal_end = 0;
    Kinds kinds = Kinds::kNone;  // Of the ids that fit.
  };

  bool MayHave(size_t words) const { return (counts >> std::min(words, kMostWords + 1) & 1) != 0; }

  uint16_t counts = 0;  // Bit n: there may be n words.
  // The count of a load or a store that ends in the mask Aligned and an alignment.
  uint8_t aligned_count = 0;
  uint8_t states = 0;  // In which it breaks no rule of nesting, and has none of its own to meet.
  uint8_t next_state = 0;  // Zero if that stays.
  Kinds type = Kinds::kZero;
  bool has_result = false;
  Kind kind = Kind::kValue;  // Of its result.
  std::array<Operand, kMostWords> operands;
};

class UsualForms {
 public:
  // Derived from the grammar on first use.
  static const UsualForms& Get();

  static bool IsCore(Op op) { return Word(op) < kCoreOps; }
  // An instruction of an extension has none, which is a form that nothing fits.
  const UsualForm& Of(Op op) const { return of_op_[std::min<size_t>(Word(op), kCoreOps)]; }
  // The form of what follows a decoration's number.
  const UsualForm& Of(Decoration decoration) const {
    return of_decoration_[std::min<size_t>(Word(decoration), kCoreDecorations)];
  }

 private:
  static constexpr size_t kCoreOps = Word(Op::PtrDiff) + 1;
  static constexpr size_t kCoreDecorations = Word(Decoration::MaxByteOffsetId) + 1;

  UsualForms();

  std::array<UsualForm, kCoreOps + 1> of_op_;
  std::array<UsualForm, kCoreDecorations + 1> of_decoration_;
};

}  // namespace qptr::ir::internal::rules

#endif  // QPTR_QPTR_USUAL_FORMS_H_
