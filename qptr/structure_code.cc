// The rules of structure.h for functions and graphs.

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"
#include "qptr/structure_checker.h"

namespace qptr::ir::internal::rules {

void Checker::CheckUse(const Instruction& at, size_t index, Id id) {
  if (!IsDefined(at, id)) return;
  CheckKind(at, index, id);
  const Place place = PlaceOf(id);
  const bool local = place.position > scope_start_ && place.position < scope_end_;
  if (state_ != kOutside && !place.global && !local) {
    return Fail(at, id, "belongs to another function");
  }
  const bool may_be_later = place.kind == Kind::kLabel || place.kind == Kind::kFunction ||
                            (at.op == Op::Phi && local) || at.op == Op::GraphEntryPointARM ||
                            at.op == Op::ExtInstWithForwardRefsKHR;
  if (place.position >= position_ && !may_be_later) Fail(at, id, "is used before its definition");
}

void Checker::Enter(const Instruction& at, State state) {
  state_ = state;
  function_ = at;
  scope_start_ = position_;
  scope_end_ = next_scope_ < scope_ends_.size() ? scope_ends_[next_scope_++] : 0;
  // What the last one defined is out of reach now, and this one's labels are in reach throughout.
  for (const Instruction& part : body_) places_[part.result].at_hand = Kinds::kNone;
  body_ = {&at + 1, scope_end_ > scope_start_ ? scope_end_ - scope_start_ - 1 : 0};
  for (const Instruction& part : body_) {
    if (part.op == Op::Label) places_[part.result].at_hand = Only(Kind::kLabel);
  }
  places_[0].at_hand = Kinds::kZero;
}

void Checker::EndParametersOrBlock(const Instruction& at) {
  if (is_in_block()) {
    const Instruction* label = &at - 1;
    while (label->op != Op::Label) --label;
    Fail(at, label->result, "does not end with a terminator");
  }
  if (state_ == kOutside || state_ == kGraph) FailOp(at, "is outside any function");
  if (parameters_left_ != 0) {
    Fail(function_, function_.result, "does not have as many parameters as its type");
  }
}

// Follows functions and blocks. Returns whether any value will do for each id operand.
bool Checker::CheckNesting(const Instruction& at) {
  if (is_in_block() && IsOrdinary(at.op)) return true;
  switch (at.op) {
    case Op::Function:
      Enter(at, kParameters);
      return false;
    case Op::GraphARM:
      Enter(at, kGraph);
      return false;
    case Op::FunctionParameter:
      if (state_ != kParameters) FailOp(at, "is not at the start of a function");
      --parameters_left_;
      return true;
    case Op::Label:
      EndParametersOrBlock(at);
      state_ = state_ == kParameters ? kFirstBlock : kLaterBlock;
      return true;
    case Op::FunctionEnd:
      EndParametersOrBlock(at);
      state_ = kOutside;
      return true;
    case Op::GraphEndARM:
      if (state_ != kGraph) FailOp(at, "is outside any graph");
      state_ = kOutside;
      return true;
    case Op::GraphEntryPointARM:
      if (state_ != kOutside) FailOp(at, "is inside a function or graph");
      return false;
    case Op::Line:
      Expect(at, at[0], Op::String);
      return true;
    case Op::NoLine:
      return true;
    case Op::ExtInst:
    case Op::ExtInstWithForwardRefsKHR:
      Expect(at, at[0], Op::ExtInstImport);
      if (is_in_block()) return true;
      if (state_ == kOutside ? IsNonSemantic(at) : IsDebugInfo(at)) return true;
      break;
    default:
      break;
  }
  if (MustBeGlobal(at.op)) {
    FailOp(at, "comes after the first function");
  } else if (state_ == kGraph) {
    if (IsTerminator(at.op) || IsVariable(at.op)) FailOp(at, "is inside a graph");
  } else if (!is_in_block()) {
    FailOp(at, state_ == kOutside ? "is outside any function" : "is outside any block");
  } else if (IsTerminator(at.op)) {
    state_ = kBetweenBlocks;
  } else if (IsVariable(at.op) && state_ != kFirstBlock) {
    FailOp(at, "is not in its function's first block");
  }
  return !RequiredKind(at.op, 0);
}

void Checker::CheckInstruction(const Instruction& at) {
  const bool takes_only_values = CheckNesting(at);
  if (!Fits(table(), forms_.Of(at.op), at.operands())) {
    CheckOperands(at, [&](size_t index, Id id) {
      if (!takes_only_values || PlaceOf(id).at_hand != Only(Kind::kValue)) CheckUse(at, index, id);
    });
  }
  if (takes_only_values || fault_) return;
  if (at.op == Op::Function) {
    Expect(at, as::Function(at).function_type(), Op::TypeFunction);
    parameters_left_ = module_.Def(as::Function(at).function_type()).count - 1;
  } else if (at.op == Op::FunctionCall) {
    const Instruction type = module_.Def(module_.Def(at[0])[1]);
    if (type.op == Op::TypeFunction && type.count != at.count) {
      Fail(at, as::FunctionCall(at).function(),
           absl::StrCat("takes ", type.count - 1, " arguments, but is given ", at.count - 1));
    }
  } else if (at.op == Op::Switch) {
    Expect(at, as::Switch(at).selector(),
           module_.Def(module_.TypeOf(as::Switch(at).selector())).op == Op::TypeInt, "an integer");
  }
}

void Checker::CheckCode() {
  const Table places = table();
  const UsualForms& forms = forms_;
  const auto passes = [&](const Instruction& at) {
    const UsualForm& form = forms.Of(at.op);
    if (!TakeIfUsual(places, form, at, state_)) return false;
    state_ = form.next_state != 0 ? static_cast<State>(form.next_state) : state_;
    return true;
  };
  CheckAll(module_.code, passes, [&](const Instruction& at) { CheckInstruction(at); });
}

}  // namespace qptr::ir::internal::rules
