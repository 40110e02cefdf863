// Internal: visits the ids that instructions name, with few branches.

#ifndef QPTR_QPTR_ID_SCANNER_H_
#define QPTR_QPTR_ID_SCANNER_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "qptr/grammar.h"
#include "qptr/module.h"
#include "qptr/op_table.h"

namespace qptr::ir {

// Where the ids of an opcode are, if they are among its first three words.
struct alignas(4) LeadingIds {
  static LeadingIds Of(Op op) {
    const grammar::OpInfo& info = grammar::InfoOf(op);
    const int before_later_ids = 3 + std::countr_zero(info.id_mask >> 3);
    const bool is_access =
        (op == Op::QLoad || op == Op::QStore) && info.fixed_words <= before_later_ids;
    return {static_cast<uint8_t>(info.id_mask & 7),
            static_cast<uint8_t>(std::min<int>(info.fixed_words, before_later_ids)),
            static_cast<uint8_t>(is_access)};
  }

  uint8_t mask = 0;
  uint8_t most_words = 0;  // For which the mask is all there is to say.
  uint8_t is_access = 0;   // 1 if the last of those is a mask that may bring an alignment.
};

// Visits id operands as `ForEachId` does, and also some zeros. Nearly all instructions have only
// leading ids, and all of those take the same path.
class IdScanner {
 public:
  explicit IdScanner(const Module& module) : module_(module) {}

  template <typename Visit>
  [[gnu::always_inline]] void ForEachIdOrZero(const Instruction& user, Visit visit) const {
    static constexpr uint32_t kNoWord = 0;
    const LeadingIds ids = leading_ids_(user.op);
    const uint32_t count = user.count;
    const uint32_t* const words = std::array{&kNoWord, user.words}[count != 0 ? 1 : 0];
    const auto word_if = [&](uint32_t bit, uint32_t index) { return words[index & -bit] & -bit; };
    const uint32_t memory =
        word_if(ids.is_access & uint32_t{count > ids.most_words}, ids.most_words - 1);
    const uint32_t alignments = memory / Word(spv::MemoryAccessMask::Aligned) % 2;
    if (count > ids.most_words + alignments) [[unlikely]]
      return ForEachId(module_, user, [&](size_t, Id id) { visit(id); });
    const uint32_t mask = ids.mask & ((1U << std::min(count, 3U)) - 1);
    const Id first = word_if(mask & 1, 0), second = word_if(mask >> 1 & 1, 1),
             third = word_if(mask >> 2, 2);
    visit(first);
    visit(second);
    visit(third);
  }

  // Whether the result type or an operand has a mark other than zero. The marks are by id, and
  // cover all that the instruction names. Zero has none.
  template <typename Marks>
  [[gnu::always_inline]] bool NamesAny(const Instruction& user, const Marks& marks) const {
    uint32_t found = marks[user.type];
    ForEachIdOrZero(user, [&](Id id) { found |= marks[id]; });
    return found != 0;
  }

 private:
  const Module& module_;
  OpTable<LeadingIds::Of> leading_ids_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_ID_SCANNER_H_
