// Replaces integers of widths other than 8, 16, 32 and 64. Internal.

#ifndef QPTR_KERNEL_ODD_INTEGERS_H_
#define QPTR_KERNEL_ODD_INTEGERS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

inline bool IsOddInteger(const Instruction& type) {
  if (type.op != Op::TypeInt) return false;
  const uint32_t width = as::TypeInt(type).width();
  return width != 8 && width != 16 && width != 32 && width != 64;
}

// Needs a module with no vector of them. Each becomes the next wider integer if the module has
// that, and else one or more words.
Diagnostics RemoveOddIntegers(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ODD_INTEGERS_H_
