// Lowers loads, stores and copies. Internal.
//
// One operation of the IR makes an access whose layout is constant. Any other is taken apart until
// that is so, with a generated loop for each array.

#ifndef QPTR_LOWER_TRANSFERS_H_
#define QPTR_LOWER_TRANSFERS_H_

#include "lower/lowering.h"

namespace qptr::ir {

void LowerLoad(Lowering& lowering, const as::Load& load);
// `at` is the instruction to blame.
void LowerStore(Lowering& lowering, const Instruction& at, Id pointer, Id value, Words memory);
// Takes OpCopyMemory or OpCopyMemorySized.
void LowerCopy(Lowering& lowering, const Instruction& instruction);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_TRANSFERS_H_
