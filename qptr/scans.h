// Internal: steps of a scan over instructions, written so that they seldom branch. Neighbours
// differ in their opcodes and lengths, and a mispredicted branch costs more than any of these.

#ifndef QPTR_QPTR_SCANS_H_
#define QPTR_QPTR_SCANS_H_

#include <vector>

#include "qptr/instruction.h"

namespace qptr::ir {

// As std::erase_if, for where many go.
template <typename Test>
void EraseWhere(std::vector<Instruction>& section, Test goes) {
  Instruction* end = section.data();
  for (const Instruction& instruction : section) {
    const bool stays = !goes(instruction);
    *end = instruction;
    end += stays ? 1 : 0;
  }
  section.resize(end - section.data());
}

// As push_back, for an instruction that has just been put together. This writes its fields from
// registers, where a copy from memory would wait until the narrow stores that made it are done.
[[gnu::always_inline]] inline void Append(std::vector<Instruction>& section,
                                          const Instruction& made) {
  Instruction& slot = section.emplace_back();
  slot.op = made.op;
  slot.count = made.count;
  slot.type = made.type;
  slot.result = made.result;
  slot.origin = made.origin;
  slot.words = made.words;
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_SCANS_H_
