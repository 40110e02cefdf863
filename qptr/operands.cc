#include "qptr/operands.h"

#include "absl/strings/str_cat.h"

namespace qptr::ir::grammar {
namespace {

uint32_t LowestBit(uint32_t mask) { return mask & (~mask + 1); }

OperandInfo Advance(const OperandInfo*& at) {
  const OperandInfo operand = *at;
  if (operand.quantity == Quantity::kPairEnd) {
    --at;
  } else if (operand.form != Form::kEnd && operand.quantity != Quantity::kAny) {
    ++at;
  }
  return operand;
}

}  // namespace

SetGrammar GrammarOfSet(const Module& module, Id import) {
  const Instruction definition = module.Def(import);
  if (definition.op != Op::ExtInstImport) return SetGrammar::kNone;
  // No known name is longer, and this runs for every extended instruction.
  constexpr size_t kMaxWords = 8;
  const std::string_view name =
      DecodeString(definition.operands().first(std::min<size_t>(definition.count, kMaxWords)));
  if (name == "GLSL.std.450") return SetGrammar::kGlsl;
  if (name == "OpenCL.std") return SetGrammar::kOpenCl;
  if (name == "DebugInfo") return SetGrammar::kDebugInfo;
  if (name == "OpenCL.DebugInfo.100") return SetGrammar::kOpenClDebugInfo;
  if (name.starts_with("NonSemantic.Shader.DebugInfo.")) return SetGrammar::kShaderDebugInfo;
  return SetGrammar::kNone;
}

Instruction NumberType(const Module& module, const Instruction& instruction) {
  return module.Def(instruction.op == Op::Switch ? module.TypeOf(instruction[0])
                                                 : instruction.type);
}

size_t NumberWords(const Instruction& type) {
  const bool numeric = type.op == Op::TypeInt || type.op == Op::TypeFloat;
  return numeric && type[0] > 32 ? (size_t{type[0]} + 31) / 32 : 1;
}

OperandInfo OperandPattern::Next() {
  while (parameters_->form == Form::kEnd && pending_bits_ != 0) {
    const uint32_t bit = LowestBit(pending_bits_);
    pending_bits_ ^= bit;
    parameters_ = &kOperands[FindEnumerant(mask_enumeration_, bit)->parameters];
  }
  return Advance(parameters_->form != Form::kEnd ? parameters_ : main_);
}

// An enumerant that is a parameter has none of its own, so one list of parameters is enough.
bool OperandPattern::SelectEnumerant(const OperandInfo& operand, uint32_t value) {
  if (operand.form == Form::kEnum) {
    const Enumerant* enumerant = FindEnumerant(operand.enumeration, value);
    if (enumerant == nullptr) return false;
    if (enumerant->parameters != 0) parameters_ = &kOperands[enumerant->parameters];
    return true;
  }
  uint32_t with_parameters = 0;
  for (uint32_t rest = value; rest != 0; rest &= rest - 1) {
    const Enumerant* enumerant = FindEnumerant(operand.enumeration, LowestBit(rest));
    if (enumerant == nullptr) return false;
    if (enumerant->parameters != 0) with_parameters |= enumerant->value;
  }
  if (with_parameters != 0) {
    pending_bits_ = with_parameters;
    mask_enumeration_ = operand.enumeration;
  }
  return true;
}

bool OperandPattern::SelectExtInstruction(SetGrammar set, uint32_t number) {
  // These take only ids, and later versions of a non-semantic set may add to it.
  if (set == SetGrammar::kNone || set == SetGrammar::kShaderDebugInfo) return true;
  const Enumerant* instruction = FindEnumerant(static_cast<uint16_t>(set), number);
  if (instruction == nullptr) return false;
  main_ = &kOperands[instruction->parameters];
  return true;
}

bool OperandPattern::SelectOpcode(uint32_t opcode) {
  if (opcode >= kSpirvOpcodeEnd) return false;
  const OpInfo& info = InfoOf(static_cast<Op>(opcode));
  if (!info.has_type || info.is_constant) return false;
  main_ = &kOperands[info.operands];
  return true;
}

std::string Fit::Describe(const Instruction& instruction) const {
  const std::string_view name = Text(InfoOf(instruction.op).name);
  if (flaw == Flaw::kTooFew) return absl::StrCat(name, " has too few operands");
  if (flaw == Flaw::kTooMany) return absl::StrCat(name, " has too many operands");
  if (flaw == Flaw::kOpenString) return absl::StrCat(name, " has a string with no end");
  const std::string_view what = at.form == Form::kEnum || at.form == Form::kMask
                                    ? Text(kEnumerations[at.enumeration].name)
                                    : "operation";
  return absl::StrCat(name, " has the unknown ", what, " ", instruction[at.index]);
}

Fit WalkOperands(const Module& module, const Instruction& instruction,
                 absl::FunctionRef<void(const Operand&)> visit) {
  OperandPattern pattern(instruction.op);
  for (uint32_t index = 0;;) {
    const OperandInfo info = pattern.Next();
    Operand operand{info.form, info.enumeration, index, 1};
    const uint32_t left = instruction.count - index;
    if (left == 0) return {IsRequired(info) ? Fit::Flaw::kTooFew : Fit::Flaw::kNone, operand};
    const uint32_t word = instruction.words[index];
    bool known = true;
    switch (info.form) {
      case Form::kEnd:
        return {Fit::Flaw::kTooMany, operand};
      case Form::kSigned64:
        operand.size = 2;
        break;
      case Form::kString:
        operand.size = DecodeString(instruction.operands(index)).size() / 4 + 1;
        if (operand.size > left) return {Fit::Flaw::kOpenString, operand};
        break;
      case Form::kNumber:
        operand.size = NumberWords(NumberType(module, instruction));
        break;
      case Form::kExtInstruction:
        known = pattern.SelectExtInstruction(GrammarOfSet(module, instruction[index - 1]), word);
        break;
      case Form::kOpcode:
        known = pattern.SelectOpcode(word);
        break;
      case Form::kEnum:
      case Form::kMask:
        known = pattern.SelectEnumerant(info, word);
        break;
      default:
        break;
    }
    if (!known) return {Fit::Flaw::kUnknownValue, operand};
    if (operand.size > left) return {Fit::Flaw::kTooFew, operand};
    visit(operand);
    index += operand.size;
  }
}

}  // namespace qptr::ir::grammar
