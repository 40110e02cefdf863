#include "qptr/id_scanner.h"

#include <tuple>

#include "absl/base/no_destructor.h"

namespace qptr::ir {

struct IdScanner::Tables {
  // All that the places of an opcode's ids depend on.
  using Key = std::tuple<uint32_t, uint32_t, bool>;

  Tables() {
    std::vector<Key> keys;
    forms.emplace_back().fill(kUnusual);
    for (size_t opcode = 0; opcode < grammar::kOpcodeEnd; ++opcode) {
      const auto op = static_cast<Op>(opcode);
      const grammar::OpInfo& info = grammar::InfoOf(op);
      if (!info.known) continue;
      const bool is_access = IsOneOf<Op::Load, Op::Store, Op::QLoad, Op::QStore>(op);
      const Key key = {info.id_mask, info.fixed_words, is_access};
      const size_t number = std::ranges::find(keys, key) - keys.begin();
      if (number == UINT8_MAX) continue;  // It keeps the first form, and goes by the grammar.
      form_of[SlotOf(op)] = static_cast<uint8_t>(number + 1);
      if (number < keys.size()) continue;
      keys.push_back(key);
      Form& form = forms.emplace_back();
      for (uint16_t count = 0; count <= kMostWords; ++count)
        form[count] = PlacesIn(info, count, is_access);
    }
  }

  static Places PlacesIn(const grammar::OpInfo& info, uint16_t count, bool is_access) {
    Places places;
    if (is_access && count == info.fixed_words + 1) {
      count = info.fixed_words;
      places.of_mask = static_cast<uint8_t>(count - 1);
      places.tested_bits = places.wanted_bits = Word(spv::MemoryAccessMask::Aligned);
    }
    if (count == kMostWords || count > info.fixed_words) return kUnusual;
    size_t ids = 0;
    info.ForEachMaskedWord(count, [&](size_t index) {
      if (ids < kUsualIds) std::fill(places.of_ids.begin() + ids, places.of_ids.end(), index);
      ++ids;
    });
    places.has_ids = ids != 0;
    return ids <= kUsualIds ? places : kUnusual;
  }

  // It wants a bit that it does not test, so it fits no instruction.
  static constexpr Places kUnusual = {.wanted_bits = 1};

  std::array<uint8_t, kOpSlots> form_of = {};
  std::vector<Form> forms;
};

IdScanner::IdScanner(const Module& module) : module_(module) {
  static const absl::NoDestructor<Tables> tables;
  form_of_ = tables->form_of.data();
  forms_ = tables->forms.data();
}

}  // namespace qptr::ir
