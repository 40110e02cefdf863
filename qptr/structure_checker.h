// Internal: checks the rules of structure.h. The parts for the globals and for the code have files
// of their own.

#ifndef QPTR_QPTR_STRUCTURE_CHECKER_H_
#define QPTR_QPTR_STRUCTURE_CHECKER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/grammar.h"
#include "qptr/structure.h"
#include "qptr/structure_rules.h"
#include "qptr/usual_forms.h"

namespace qptr::ir::internal::rules {

class Checker {
 public:
  Checker(const Module& module, Dialect dialect)
      : module_(module), dialect_(dialect), bound_(module.bound()), places_(size_t{bound_} + 1) {}

  std::optional<Fault> Run();

 private:
  // Where an id is defined.
  struct Place {
    uint32_t position = 0;  // Counts instructions from 1, so 0 is nowhere.
    Kind kind = Kind::kValue;
    bool global = false;  // Outside any function or graph.
    // Its kind for as long as any instruction may use it, wherever that kind belongs.
    Kinds at_hand = Kinds::kNone;
  };

  // Cold, so that the checks do not pay for the room that a message needs.
  [[gnu::cold]] void Fail(const Instruction& at, Id subject, std::string_view message,
                          Problem problem = Problem::kMalformed);
  [[gnu::cold]] void FailIsNot(const Instruction& at, Id subject, std::string_view what,
                               std::string_view more = "");
  [[gnu::cold]] void FailOp(const Instruction& at, std::string_view message);
  [[gnu::cold]] void FailUndefined(const Instruction& at, Id id);

  void Expect(const Instruction& at, Id id, bool holds, std::string_view what) {
    if (!holds) FailIsNot(at, id, what);
  }
  void Expect(const Instruction& at, Id id, Op op) {
    if (module_.Def(id).op != op) FailIsNot(at, id, "an ", OpName(op));
  }

  // The places, as a value that a loop can keep in registers.
  struct Table {
    Place& operator[](Id id) const { return places[std::min(id, bound)]; }

    Place* places;
    Id bound;
  };
  Table table() { return {places_.data(), bound_}; }

  const Place& PlaceOf(Id id) const { return places_[std::min(id, bound_)]; }
  bool IsDefined(const Instruction& at, Id id) {
    if (PlaceOf(id).position == 0) FailUndefined(at, id);
    return PlaceOf(id).position != 0;
  }

  // Calls `check` for the instructions that `passes` does not let through, up to the first fault.
  template <typename Passes, typename Check>
  void CheckAll(std::span<const Instruction> section, Passes passes, Check check) {
    const uint32_t start = position_;
    if (fault_) return;
    for (const Instruction& at : section) {
      if (passes(at)) continue;
      position_ = start + (&at - section.data()) + 1;
      if (dialect_ == Dialect::kIr && at.op == Op::Nop) continue;
      if (CheckResult(at)) check(at);
      if (fault_) return;
      if (at.result != 0) table()[at.result].at_hand = Only(KindOf(at.op));
    }
    position_ = start + section.size();
  }

  [[gnu::always_inline]] static bool Fits(Table table, const UsualForm& form, Words words) {
    if (!form.MayHave(words.size())) return false;
    for (size_t index = 0; index < words.size(); ++index) {
      const UsualForm::Operand usual = form.operands[index];
      const bool is_literal = words[index] < static_cast<uint32_t>(int32_t{usual.literal_end});
      if ((Word(is_literal) | (Word(table[words[index]].at_hand) & Word(usual.kinds))) == 0)
        return false;
    }
    return true;
  }

  // Whether the instruction has this form in every way, with ids that are at hand. If so, its
  // result is at hand from now on.
  [[gnu::always_inline]] static bool TakeIfUsual(Table table, const UsualForm& form,
                                                 const Instruction& at, State state) {
    if ((form.states & state) == 0 || form.has_result != (at.result != 0) ||
        (Word(table[at.type].at_hand) & Word(form.type)) == 0)
      return false;
    size_t count = at.count;
    if (count == form.aligned_count && count != 0 &&
        at.words[count - 2] == Word(spv::MemoryAccessMask::Aligned))
      count -= 2;
    if (!Fits(table, form, {at.words, count})) return false;
    table[at.result].at_hand = form.has_result ? Only(form.kind) : Kinds::kZero;
    return true;
  }

  // Checks that the operands fit the grammar, and calls `use(index, id)` for each id.
  template <typename Use>
  void CheckOperands(const Instruction& at, Use use) {
    const grammar::OpInfo& info = grammar::InfoOf(at.op);
    if (at.count >= info.min_words && at.count <= info.plain_words) {
      return info.ForEachMaskedWord(at.count, [&](size_t index) { use(index, at.words[index]); });
    }
    const grammar::Fit fit =
        grammar::WalkOperandsInline(module_, at, [&](const grammar::Operand& operand) {
          const Id id = at.words[operand.index];
          if (operand.encoding == grammar::Encoding::kId || (operand.is_id() && id != 0)) {
            use(operand.index, id);
          }
        });
    if (!fit.ok()) Fail(at, 0, fit.Describe(at));
  }

  // In structure.cc.
  void PlaceIds();
  bool CheckResult(const Instruction& at);
  bool IsNonSemantic(const Instruction& at) const;
  bool IsDebugInfo(const Instruction& at) const;
  bool MayPassFunctions(const Instruction& at) const;
  void CheckKind(const Instruction& at, size_t index, Id id);
  bool IsUsualAnnotation(const Instruction& at);
  void CheckPreamble(std::span<const Instruction> section);
  void CheckPreamble(const Instruction& at);

  // In structure_globals.cc.
  void CheckGlobals();
  bool TakeIfUsualConstant(const Instruction& at);
  void CheckGlobal(const Instruction& at);
  void CheckDeclaration(const Instruction& at);
  bool MayReferForward(const Instruction& at, Id id) const;
  uint32_t globals_end() const {
    return module_.imports.size() + module_.strings.size() + module_.globals.size();
  }
  template <typename Visit>
  void ForEachNeed(const Instruction& at, Visit visit) const;
  void MeasureGlobals();

  // In structure_code.cc.
  void CheckCode();
  void CheckInstruction(const Instruction& at);
  void CheckUse(const Instruction& at, size_t index, Id id);
  bool is_in_block() const { return (state_ & kAnyBlock) != 0; }
  bool CheckNesting(const Instruction& at);
  void Enter(const Instruction& at, State state);
  void EndParametersOrBlock(const Instruction& at);

  const Module& module_;
  const Dialect dialect_;
  const Id bound_;
  const UsualForms& forms_ = UsualForms::Get();
  std::optional<Fault> fault_;
  // By id. The last stands for all that are past the bound.
  std::vector<Place> places_;
  absl::InlinedVector<uint32_t, 16> scope_ends_;  // Of the functions and graphs.
  uint32_t position_ = 0;
  bool has_continued_struct_ = false;

  State state_ = kOutside;
  Instruction function_;
  std::span<const Instruction> body_;  // What lies between its start and its end.
  size_t next_scope_ = 0;
  uint32_t scope_start_ = 0, scope_end_ = 0;
  int parameters_left_ = 0;
};

}  // namespace qptr::ir::internal::rules

#endif  // QPTR_QPTR_STRUCTURE_CHECKER_H_
