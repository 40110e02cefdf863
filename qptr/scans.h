// Internal: steps of a scan over instructions, written so that they seldom branch. Neighbours
// differ in their opcodes and lengths, and a mispredicted branch costs more than any of these.

#ifndef QPTR_QPTR_SCANS_H_
#define QPTR_QPTR_SCANS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qptr/instruction.h"

namespace qptr::ir {

// The first operand words of an instruction, which are all that most have. The last is repeated if
// there are fewer, and with none they are zero.
class LeadingWords {
 public:
  static constexpr size_t kCount = 3;

  explicit LeadingWords(const Instruction& instruction) {
    static constexpr uint32_t kNone = 0;
    const uint32_t* const choices[] = {&kNone, instruction.words};
    const size_t has_any = instruction.count != 0 ? 1 : 0;
    words_ = choices[has_any];
    last_ = instruction.count - has_any;
  }

  uint32_t operator[](size_t index) const { return words_[std::min(index, last_)]; }

 private:
  const uint32_t* words_;
  size_t last_;
};

// Whether `test(uint32_t word)` holds for any operand word, be it an id or a literal. It must not
// hold for 0.
template <typename Test>
[[gnu::always_inline]] inline bool AnyWord(const Instruction& instruction, Test test) {
  const LeadingWords leading(instruction);
  bool holds = false;
  for (size_t at = 0; at < LeadingWords::kCount; ++at) holds |= test(leading[at]);
  for (size_t at = LeadingWords::kCount; at < instruction.count; ++at)
    holds |= test(instruction.words[at]);
  return holds;
}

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
