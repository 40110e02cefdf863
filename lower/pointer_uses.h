// Checks that pointers stand where pointers belong, and nowhere else. Internal.
//
// The validator cannot: once a pointer has become an index or an integer, such a mistake either
// looks like one of qptr's or passes for valid.

#ifndef QPTR_LOWER_POINTER_USES_H_
#define QPTR_LOWER_POINTER_USES_H_

#include "lower/lowering.h"

namespace qptr::ir {

class PointerUses {
 public:
  explicit PointerUses(Lowering& lowering) : lowering_(lowering), types_(lowering.types) {}

  // Takes an instruction of a shader before it is lowered. `function` is the one that has it, or 0.
  void Check(const Instruction& instruction, Id function);

 private:
  void Expect(Id value, bool is_pointer);
  void ExpectAsPart(Id value, Id composite_type, Words indices);
  void ExpectConversion(Id pointer, Id integer);

  Lowering& lowering_;
  const PointerTypes& types_;
  Instruction at_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_POINTER_USES_H_
