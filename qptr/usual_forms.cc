#include "qptr/usual_forms.h"

namespace qptr::ir::internal::rules {
namespace {

using grammar::Encoding;

// The first value of an enumeration or mask that is unknown or has parameters.
int8_t EndOfBareValues(const grammar::OperandInfo& operand) {
  constexpr int8_t kEnough = 16;
  int8_t end = 0;
  while (end < kEnough) {
    if (end != 0 || operand.encoding == Encoding::kEnum) {
      const grammar::Enumerant* enumerant = grammar::FindEnumerant(operand.enumeration, end);
      if (enumerant == nullptr || enumerant->parameters != 0) break;
    }
    // A bit of a mask goes with any of those below it.
    end = static_cast<int8_t>(operand.encoding == Encoding::kMask && end != 0 ? 2 * end : end + 1);
  }
  return end;
}

// `kinds_at(index)` gives the kinds of id that an operand may be.
template <typename KindsAt>
UsualForm FormOf(size_t operand_list, KindsAt kinds_at) {
  UsualForm form;
  const grammar::OperandInfo* operand = &grammar::kOperands[operand_list];
  for (size_t index = 0; index <= UsualForm::kMostWords; ++index, operand += operand->step) {
    if (!operand->is_required) form.counts |= 1U << index;
    if (index == UsualForm::kMostWords) break;
    UsualForm::Operand& usual = form.operands[index];
    if (operand->encoding == Encoding::kId) {
      usual.kinds = kinds_at(index);
    } else if (operand->encoding == Encoding::kInteger) {
      usual.literal_end = -1;
    } else if (operand->encoding == Encoding::kEnum || operand->encoding == Encoding::kMask) {
      usual.literal_end = EndOfBareValues(*operand);
    } else {
      break;
    }
  }
  return form;
}

void AddNesting(UsualForm& form, Op op) {
  if (MayBeGlobal(op)) form.states = kGlobals;
  if (op == Op::Label) {
    form.states = kBetweenBlocks;
    form.next_state = kLaterBlock;
  } else if (IsVariable(op)) {
    form.states |= kFirstBlock;
  } else if (!MustBeGlobal(op) && !HasOwnRules(op)) {
    form.states |= kAnyBlock;
    if (IsTerminator(op)) form.next_state = kBetweenBlocks;
  }
}

}  // namespace

const UsualForms& UsualForms::Get() {
  static const UsualForms forms;
  return forms;
}

UsualForms::UsualForms() {
  for (size_t opcode = 0; opcode < kCoreOps; ++opcode) {
    const auto op = static_cast<Op>(opcode);
    const grammar::OpInfo& info = grammar::InfoOf(op);
    if (!info.known) continue;
    UsualForm& form = of_op_[opcode] = FormOf(info.operands, [&](size_t index) {
      return Only(RequiredKind(op, index).value_or(Kind::kValue));
    });
    if (op == Op::Load || op == Op::Store) form.aligned_count = info.fixed_words + 1;
    if (info.has_type) form.type = Only(Kind::kType);
    form.has_result = info.has_result;
    form.kind = KindOf(op);
    AddNesting(form, op);
  }
  grammar::OperandPattern decorate(Op::Decorate);
  decorate.Next();  // The target.
  const uint16_t decorations = decorate.Next().enumeration;
  for (uint32_t number = 0; number < kCoreDecorations; ++number) {
    if (const grammar::Enumerant* decoration = grammar::FindEnumerant(decorations, number))
      of_decoration_[number] = FormOf(decoration->parameters, [](size_t) { return Kinds::kNone; });
  }
}

}  // namespace qptr::ir::internal::rules
