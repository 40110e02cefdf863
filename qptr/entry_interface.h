// Internal: the variables that an entry point lists.

#ifndef QPTR_QPTR_ENTRY_INTERFACE_H_
#define QPTR_QPTR_ENTRY_INTERFACE_H_

#include <algorithm>
#include <cstddef>

#include "qptr/named_operands.h"

namespace qptr::ir {

// The operand of an OpEntryPoint at which they begin, after its name.
inline size_t InterfaceStart(const Instruction& entry) {
  const size_t name_words = as::EntryPoint(entry).name().size() / 4 + 1;
  return std::min<size_t>(as::EntryPoint::kName + name_words, entry.count);
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_ENTRY_INTERFACE_H_
