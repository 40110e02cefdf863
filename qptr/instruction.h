// One instruction of the IR: a SPIR-V instruction or a quasi-pointer operation.

#ifndef QPTR_QPTR_INSTRUCTION_H_
#define QPTR_QPTR_INSTRUCTION_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qptr/op.h"

namespace qptr::ir {

using Id = uint32_t;  // Zero is no id.
using Words = std::span<const uint32_t>;

constexpr uint32_t LowestBit(uint32_t bits) { return bits & (~bits + 1); }

// Whether `op` is one of `kOps`, with no branch: each has a slot of its own in a small table.
template <Op... kOps>
bool IsOneOf(Op op) {
  static constexpr size_t kSlots = [] {
    constexpr size_t kOpcodes[] = {static_cast<size_t>(kOps)...};
    size_t apart = 0;  // For each pair, the lowest bit in which they differ.
    for (const size_t a : kOpcodes) {
      for (const size_t b : kOpcodes) apart = std::max<size_t>(apart, LowestBit(a ^ b));
    }
    return std::max<size_t>(2 * apart, 1);
  }();
  static constexpr auto kTable = [] {
    std::array<Op, kSlots> table;
    table.fill(std::max({kOps...}));  // Which matches in no slot but its own.
    ((table[static_cast<size_t>(kOps) % kSlots] = kOps), ...);
    return table;
  }();
  return kTable[static_cast<size_t>(op) % kSlots] == op;
}

// Most instructions have a few words, for which a loop or a call would cost more than the copy.
inline void CopyWords(Words from, uint32_t* to) {
  const size_t last = from.size() - 1;
  if (last < 4) {
    for (const size_t at : {size_t{0}, last / 2, last - last / 2, last}) to[at] = from[at];
  } else if (!from.empty()) {
    std::ranges::copy(from, to);
  }
}

// A small value whose operands live in the module, and stay there for as long as it does.
struct Instruction {
  Op op = Op::Nop;
  uint16_t count = 0;  // Of operand words, which leave out the result and its type.
  Id type = 0;
  Id result = 0;
  uint32_t origin = 0;  // Where in the input's words the instruction behind this one is, or 0.
  const uint32_t* words = nullptr;

  // A missing operand reads as zero, so that no input can index out of bounds.
  uint32_t operator[](size_t index) const { return index < count ? words[index] : 0; }

  Words operands(size_t first = 0) const {
    return Words(words, count).subspan(std::min<size_t>(first, count));
  }
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_INSTRUCTION_H_
