// Internal: finds the ids that instructions name, for scans of whole sections. Neighbours differ in
// their opcodes and lengths, so this reads a table where `ForEachId` would branch.

#ifndef QPTR_QPTR_ID_SCANNER_H_
#define QPTR_QPTR_ID_SCANNER_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qptr/grammar.h"
#include "qptr/module.h"
#include "qptr/op_table.h"
#include "qptr/positions.h"

namespace qptr::ir {

class IdScanner {
 public:
  static constexpr size_t kUsualIds = 4;

  // The id operands of an instruction that has few, in order. The last repeats to fill the array,
  // and with none it is all zeros.
  struct Usual {
    std::array<Id, kUsualIds> ids;
    bool is_all;  // If not, it takes the grammar to find them.
  };

  explicit IdScanner(const Module& module);

  [[gnu::always_inline]] Usual UsualIdsOf(const Instruction& user) const {
    static constexpr uint32_t kNoId = 0;
    const Places& places = forms_[form_of_[SlotOf(user.op)]][std::min(user.count, kMostWords)];
    const uint32_t* const words = __builtin_unpredictable(places.has_ids) ? user.words : &kNoId;
    const auto id = [&](size_t number) { return words[places.of_ids[number]]; };
    return {{id(0), id(1), id(2), id(3)},
            (words[places.of_mask] & places.tested_bits) == places.wanted_bits};
  }

  // Calls `visit(Id)` for each id operand, and at times for 0 or for the same id again.
  template <typename Visit>
  [[gnu::always_inline]] void ForEachIdOrZero(const Instruction& user, Visit visit) const {
    const auto [ids, is_all] = UsualIdsOf(user);
    if (!is_all) [[unlikely]]
      return ForEachId(module_, user, [&](size_t, Id id) { visit(id); });
    visit(ids[0]);
    visit(ids[1]);
    visit(ids[2]);
    visit(ids[3]);
  }

  // Whether `mark_of(Id)` is other than zero for some operand. It is called as `visit` is above,
  // with no early end, so it may also set marks. For 0 it must give zero.
  template <typename MarkOf>
  [[gnu::always_inline]] bool NamesAny(const Instruction& user, MarkOf mark_of) const {
    const auto [ids, is_all] = UsualIdsOf(user);
    if (!is_all) [[unlikely]]
      return NamesAnyByGrammar(user, mark_of);
    const auto mark = [&](size_t number) -> uint32_t { return mark_of(ids[number]); };
    return (mark(0) | mark(1) | mark(2) | mark(3)) != 0;
  }

 private:
  static constexpr uint16_t kMostWords = 15;  // It stands for all longer ones too.

  // Among the words of one form and length. An access that ends in an alignment looks like one that
  // ends in a scope, so the places hold only if its mask has the wanted bits.
  struct Places {
    std::array<uint8_t, kUsualIds> of_ids = {};
    bool has_ids = false;
    uint8_t of_mask = 0;
    uint8_t tested_bits = 0;
    uint8_t wanted_bits = 0;
  };
  using Form = std::array<Places, kMostWords + 1>;  // By length.
  struct Tables;

  template <typename MarkOf>
  [[gnu::noinline]] bool NamesAnyByGrammar(const Instruction& user, MarkOf mark_of) const {
    bool names = false;
    ForEachId(module_, user, [&](size_t, Id id) { names |= mark_of(id) != 0; });
    return names;
  }

  const Module& module_;
  const uint8_t* form_of_;  // By the slot of an opcode.
  const Form* forms_;
};

// Reads a table that has a mark for each of the module's ids.
template <typename Mark>
auto MarksIn(const std::vector<Mark>& marks) {
  return [table = marks.data()](Id id) { return table[id]; };
}

// The instructions that name an id with a mark other than zero. It extends `marks` to all ids.
template <typename Mark>
auto ScanNaming(const Module& module, std::span<const Instruction> section,
                std::vector<Mark>& marks) {
  if (marks.size() < module.bound()) marks.resize(module.bound());
  const IdScanner scanner(module);
  return Scan(section, [scanner, mark_of = MarksIn(marks)](const Instruction& at) {
    return scanner.NamesAny(at, mark_of);
  });
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_ID_SCANNER_H_
