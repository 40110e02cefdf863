// Operands by name: a view for each instruction, generated from the grammars.
//
//   const as::QIndex index(instruction);  // It is still an Instruction.
//   module.With(index, as::QIndex::kBase, Moved(index.base()));
//   const uint32_t bits = as::TypeInt(module.Def(type)).width();
//
// An accessor has the operand's name in the grammar, or else its kind's. It gives an id, a number,
// an enumerant or a string. A list, a constant's value and a mask that takes parameters are Words.
// What follows an enumerant is its `parameters()`, of which `parameter()` is the first.
//
// An operand that is not there reads as zero, and a view does not check the opcode: input may put
// any id where a type belongs. But reading has seen that each instruction has the operands that its
// own opcode requires, so a lack of one of those is a pass's fault, and asserts in debug builds.

#ifndef QPTR_QPTR_NAMED_OPERANDS_H_
#define QPTR_QPTR_NAMED_OPERANDS_H_

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "qptr/instruction.h"
#include "qptr/module.h"
#include "qptr/op.h"

namespace qptr::ir::as {

class View : public Instruction {
 protected:
  explicit View(const Instruction& instruction) : Instruction(instruction) {}

  uint32_t Optional(size_t index) const { return (*this)[index]; }
  uint32_t Required([[maybe_unused]] Op owner, size_t index) const {
    assert(index < count || op != owner);
    return Optional(index);
  }
};

#include "qptr/named_operands.inc"

// The rest are for families of instructions that start alike.

// Conversions, copies and other instructions of one operand.
struct Unary : View {
  explicit Unary(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kOperand = 0;
  Id operand() const { return Optional(kOperand); }
};

// Arithmetic, bitwise operations and comparisons.
struct Binary : View {
  explicit Binary(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kLeft = 0, kRight = 1;
  Id left() const { return Optional(kLeft); }
  Id right() const { return Optional(kRight); }
};

// Accesses, atomics and derivations, whose first operand is the pointer that they go through.
struct PointerUse : View {
  explicit PointerUse(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kPointer = 0;
  Id pointer() const { return Optional(kPointer); }
};

// Decorations, names and qptr.declare.
struct Annotation : View {
  explicit Annotation(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kTarget = 0;
  Id target() const { return Optional(kTarget); }
};

// OpTypeInt and OpTypeFloat.
struct NumberType : View {
  explicit NumberType(const Instruction& instruction) : View(instruction) {}
  uint32_t width() const { return Optional(0); }
};

// Vectors, matrices, arrays and other types that repeat one element.
struct SequenceType : View {
  explicit SequenceType(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kElementType = 0;
  Id element_type() const { return Optional(kElementType); }
};

// OpConstant and OpSpecConstant of at most 64 bits. OpConstantNull reads as zero.
struct Scalar : View {
  explicit Scalar(const Instruction& instruction) : View(instruction) {}
  uint32_t low_word() const { return Optional(0); }
  uint64_t bits() const { return uint64_t{Optional(1)} << 32 | low_word(); }
};

}  // namespace qptr::ir::as

#endif  // QPTR_QPTR_NAMED_OPERANDS_H_
