// Internal: picks out the instructions that may name one of a few ids.

#ifndef QPTR_QPTR_NAMING_H_
#define QPTR_QPTR_NAMING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qptr/instruction.h"
#include "qptr/positions.h"
#include "qptr/scans.h"

namespace qptr::ir {

// False if no operand is an id with a mark other than zero. `marks` is by id, and id 0 has none.
//
// This is several times as fast as `ForEachId`, as it has no branch: it takes the first three words
// and the last for ids, and says yes of an instruction that may have an id elsewhere.
template <typename Mark>
bool MayName(const Instruction& instruction, std::span<const Mark> marks) {
  const LeadingWords words(instruction);
  const auto mark_at = [&](size_t index) {
    const uint32_t word = words[index];
    return marks[word & -static_cast<uint32_t>(word < marks.size())];
  };
  // In an access, only literals stand before the first argument of its memory operands.
  const uint32_t covered =
      4 + uint32_t{instruction.op == Op::QLoad} + 2 * uint32_t{instruction.op == Op::QStore};
  return (mark_at(0) | mark_at(1) | mark_at(2) | mark_at(instruction.count) |
          uint32_t{instruction.count > covered}) != 0;
}

template <typename Mark>
Positions PositionsNaming(std::span<const Instruction> section, const std::vector<Mark>& marks) {
  return {section,
          [table = std::span(marks)](const Instruction& at) { return MayName(at, table); }};
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_NAMING_H_
