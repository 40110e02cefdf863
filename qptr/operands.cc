#include "qptr/operands.h"

#include "absl/strings/str_cat.h"

namespace qptr::ir::grammar {
namespace {

uint32_t LowestBit(uint32_t mask) { return mask & (~mask + 1); }

}  // namespace

SetGrammar GrammarOfSet(const Instruction& import) {
  if (import.op != Op::ExtInstImport) return SetGrammar::kNone;
  // No known name is longer, and this runs for every extended instruction.
  constexpr size_t kMaxWords = 8;
  const std::string_view name =
      DecodeString(import.operands().first(std::min<size_t>(import.count, kMaxWords)));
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

void OperandPattern::TakePendingBit() {
  const uint32_t bit = LowestBit(pending_bits_);
  pending_bits_ ^= bit;
  parameters_ = &kOperands[FindEnumerant(mask_enumeration_, bit)->parameters];
}

bool OperandPattern::SelectBits(const OperandInfo& operand, uint32_t value) {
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
  const std::string_view what = form == Form::kEnum || form == Form::kMask
                                    ? Text(kEnumerations[enumeration].name)
                                    : "operation";
  return absl::StrCat(name, " has the unknown ", what, " ", instruction[index]);
}

Fit WalkOperands(const Module& module, const Instruction& instruction,
                 absl::FunctionRef<void(const Operand&)> visit) {
  return WalkOperandsInline(module, instruction, visit);
}

}  // namespace qptr::ir::grammar
