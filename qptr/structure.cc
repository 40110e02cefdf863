#include "qptr/structure.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"
#include "qptr/structure_checker.h"

namespace qptr::ir::internal {
namespace rules {
namespace {

// Whether the last word, and no other, has a byte of zero.
bool IsOneString(Words words) {
  const auto has_zero = [](uint32_t word) {
    return ((word - 0x01010101) & ~word & 0x80808080) != 0;
  };
  size_t end = 0;
  while (end < words.size() && !has_zero(words[end])) ++end;
  return end + 1 == words.size();
}

}  // namespace

std::optional<Fault> Checker::Run() {
  PlaceIds();
  CheckPreamble(module_.imports);
  CheckPreamble(module_.strings);
  CheckGlobals();
  CheckCode();
  CheckPreamble(module_.entry_points);
  CheckPreamble(module_.names);
  CheckPreamble(module_.annotations());
  return std::move(fault_);
}

void Checker::Fail(const Instruction& at, Id subject, std::string_view message, Problem problem) {
  if (!fault_) fault_ = Fault{std::string(message), at, subject, problem};
}

void Checker::FailIsNot(const Instruction& at, Id subject, std::string_view what,
                        std::string_view more) {
  Fail(at, subject, absl::StrCat("is not ", what, more));
}

void Checker::FailOp(const Instruction& at, std::string_view message) {
  Fail(at, 0, absl::StrCat(OpName(at.op), " ", message));
}

void Checker::FailUndefined(const Instruction& at, Id id) {
  if (id == 0) {
    FailOp(at, "uses the id 0");
  } else {
    Fail(at, id,
         module_.code.empty() ? "is never defined, and no function is: the module may be cut off"
                              : "is never defined");
  }
}

void Checker::PlaceIds() {
  const Instruction* open = nullptr;
  uint32_t position = 0;
  const Table places = table();
  for (const auto* section :
       {&module_.imports, &module_.strings, &module_.globals, &module_.code}) {
    for (const Instruction& at : *section) {
      ++position;
      if (at.result >= places.bound) return FailOp(at, "has a result past the id bound");
      // Those with no result all go to the first place, which saves a branch.
      Place& place = places[at.result];
      if (std::min(place.position, at.result) != 0) return Fail(at, at.result, "is defined twice");
      place = {position, forms_.Of(at.op).kind, open == nullptr};
      if (at.op != Op::Function && at.op != Op::FunctionEnd && UsualForms::IsCore(at.op)) continue;
      place.kind = KindOf(at.op);
      if (at.op == Op::Function || at.op == Op::GraphARM) {
        if (open != nullptr) return Fail(*open, open->result, "has no OpFunctionEnd");
        open = &at;
        if (at.op == Op::Function) place.at_hand = Only(Kind::kFunction);
      } else if ((at.op == Op::FunctionEnd || at.op == Op::GraphEndARM) && open != nullptr) {
        scope_ends_.push_back(position);
        open = nullptr;
      }
    }
  }
  places[0] = {.at_hand = Kinds::kZero};
  if (open != nullptr) Fail(*open, open->result, "has no end: the module is cut off");
}

bool Checker::CheckResult(const Instruction& at) {
  const grammar::OpInfo& info = grammar::InfoOf(at.op);
  if (info.has_result != (at.result != 0) || info.has_type != (at.type != 0)) {
    FailOp(at, "has a missing or surplus result or result type");
  } else if (at.type != 0 && IsDefined(at, at.type) && PlaceOf(at.type).kind != Kind::kType) {
    Fail(at, at.type, "is not a type");
  }
  return !fault_;
}

// Whether the instruction only describes the program, and so may name anything in it.
bool Checker::IsNonSemantic(const Instruction& at) const {
  if (!IsExtInst(at.op)) return false;
  const ExtSet set = SetOf(module_, at[0]);
  return set == ExtSet::kDebugInfo || set == ExtSet::kNonSemantic;
}

bool Checker::IsDebugInfo(const Instruction& at) const {
  return IsExtInst(at.op) && SetOf(module_, at[0]) == ExtSet::kDebugInfo;
}

// See lower/function_arguments.h.
bool Checker::MayPassFunctions(const Instruction& at) const {
  return (at.op == Op::FunctionCall || at.op == Op::FunctionPointerCallINTEL) &&
         dialect_ != Dialect::kIr && module_.Has(Capability::FunctionPointersINTEL);
}

void Checker::CheckKind(const Instruction& at, size_t index, Id id) {
  const Kind kind = PlaceOf(id).kind;
  const std::optional<Kind> required = RequiredKind(at.op, index);
  if (required ? kind == *required : Accepts(at.op, kind) || IsNonSemantic(at)) return;
  if (kind == Kind::kFunction && index != 0 && MayPassFunctions(at)) return;
  static constexpr std::string_view kNames[] = {"a value", "a type", "a label", "a function"};
  FailIsNot(at, id, kNames[Word(required.value_or(Kind::kValue))]);
}

// Whether it is a sound name, or a sound decoration of a usual form. Shaders have many.
inline bool Checker::IsUsualAnnotation(const Instruction& at) {
  const bool is_of_member = at.op == Op::MemberName || at.op == Op::MemberDecorate;
  const size_t first = is_of_member ? 2 : 1;
  if (at.count <= first || (at.type | at.result) != 0 || PlaceOf(at.words[0]).position == 0)
    return false;
  if (is_of_member) {
    const Instruction record = module_.Def(at.words[0]);
    if (record.op != Op::TypeStruct || at.words[1] >= record.count) return false;
  }
  const Words rest(at.words + first, at.count - first);
  if (at.op == Op::Name || at.op == Op::MemberName) return IsOneString(rest);
  return (at.op == Op::Decorate || at.op == Op::MemberDecorate) &&
         Fits(table(), forms_.Of(static_cast<Decoration>(rest[0])), rest.subspan(1));
}

void Checker::CheckPreamble(const Instruction& at) {
  CheckOperands(at, [&](size_t index, Id id) {
    if (!IsDefined(at, id)) return;
    if (at.op == Op::EntryPoint || at.op == Op::ExecutionMode) CheckKind(at, index, id);
    if (at.op == Op::EntryPoint && index > 1) {
      Expect(at, id, IsVariable(module_.Def(id).op) && PlaceOf(id).global, "a global variable");
    }
  });
  if (at.op == Op::Source && at.count > 2) Expect(at, at[2], Op::String);
  if (at.op == Op::MemberName || IsMemberAnnotation(at.op)) {
    Expect(at, at[0], Op::TypeStruct);
    if (at[1] >= module_.Def(at[0]).count && !has_continued_struct_) {
      Fail(at, at[0], absl::StrCat("has no member ", at[1]));
    }
  }
}

void Checker::CheckPreamble(std::span<const Instruction> section) {
  CheckAll(
      section, [&](const Instruction& at) { return IsUsualAnnotation(at); },
      [&](const Instruction& at) { CheckPreamble(at); });
}

}  // namespace rules

std::optional<Fault> CheckStructure(const Module& module, Dialect dialect) {
  return rules::Checker(module, dialect).Run();
}

Diagnostics Report(const Module& module, const std::optional<Fault>& fault) {
  if (!fault) return {};
  Reporter reporter(module);
  reporter.Error(fault->problem, fault->at,
                 fault->subject == 0
                     ? fault->message
                     : absl::StrCat(reporter.Name(fault->subject), " ", fault->message),
                 fault->hint);
  return reporter.Finish();
}

}  // namespace qptr::ir::internal
