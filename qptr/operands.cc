#include "qptr/operands.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"

namespace qptr::ir::grammar {
namespace {

bool TakesOnlyIds(SetGrammar set) {
  return set == SetGrammar::kGlsl || set == SetGrammar::kNone ||
         set == SetGrammar::kShaderDebugInfo;
}

}  // namespace

SetGrammar GrammarOfSet(const Instruction& import) {
  if (import.op != Op::ExtInstImport) return SetGrammar::kNone;
  // This runs for every extended instruction, so it does not look for the end of a common name.
  const std::string_view bytes(reinterpret_cast<const char*>(import.words),
                               import.operands().size_bytes());
  using std::operator""sv;
  if (bytes.starts_with("GLSL.std.450\0"sv)) return SetGrammar::kGlsl;
  if (bytes.starts_with("OpenCL.std\0"sv)) return SetGrammar::kOpenCl;
  constexpr size_t kMaxWords = 8;  // No known name is longer.
  const std::string_view name =
      DecodeString(import.operands().first(std::min<size_t>(import.count, kMaxWords)));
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
  return numeric && as::NumberType(type).width() > 32
             ? (size_t{as::NumberType(type).width()} + 31) / 32
             : 1;
}

std::optional<uint32_t> OperandPattern::BitsWithParameters(uint16_t enumeration, uint32_t mask) {
  uint32_t with_parameters = 0;
  for (; mask != 0; mask &= mask - 1) {
    const Enumerant* enumerant = FindEnumerant(enumeration, LowestBit(mask));
    if (enumerant == nullptr) return std::nullopt;
    if (enumerant->parameters != 0) with_parameters |= enumerant->value;
  }
  return with_parameters;
}

std::string Fit::Describe(const Instruction& instruction) const {
  const std::string_view name = Text(InfoOf(instruction.op).name);
  if (flaw == Flaw::kTooFew) return absl::StrCat(name, " has too few operands");
  if (flaw == Flaw::kTooMany) return absl::StrCat(name, " has too many operands");
  if (flaw == Flaw::kOpenString) return absl::StrCat(name, " has a string with no end");
  const std::string_view what = encoding == Encoding::kEnum || encoding == Encoding::kMask
                                    ? Text(kEnumerations[enumeration].name)
                                    : "operation";
  return absl::StrCat(name, " has the unknown ", what, " ", instruction[index]);
}

Instruction Decode(Words input, size_t origin) {
  if (origin >= input.size()) return {};
  const uint32_t* at = input.data() + origin;
  const uint32_t* const end = at + std::clamp<size_t>(*at >> 16, 1, input.size() - origin);
  Instruction instruction{.op = static_cast<Op>(*at++ & 0xFFFF),
                          .origin = static_cast<uint32_t>(origin)};
  const OpInfo& info = InfoOf(instruction.op);
  if (info.has_type && at != end) instruction.type = *at++;
  if (info.has_result && at != end) instruction.result = *at++;
  instruction.count = static_cast<uint16_t>(end - at);
  instruction.words = at;
  return instruction;
}

Fit WalkOperands(const Module& module, const Instruction& instruction,
                 absl::FunctionRef<void(const Operand&)> visit) {
  return WalkOperandsInline(module, instruction, visit);
}

void WalkIds(const Module& module, const Instruction& instruction,
             absl::FunctionRef<void(size_t, Id)> visit) {
  const auto visit_word = [&](size_t index) {
    if (instruction[index] != 0) visit(index, instruction[index]);
  };
  if (instruction.op == Op::ExtInst && TakesOnlyIds(GrammarOfSet(module.Def(instruction[0])))) {
    visit_word(as::ExtInst::kSet);
    for (size_t index = as::ExtInst::kArguments; index < instruction.count; ++index)
      visit_word(index);
    return;
  }
  // In an ill-typed module a switch may get a selector of another width, and literals seem labels.
  const Id last = instruction.op == Op::Switch ? module.bound() - 1 : UINT32_MAX;
  WalkOperandsInline(module, instruction, [&](const Operand& operand) {
    if (operand.is_id() && instruction[operand.index] <= last) visit_word(operand.index);
  });
}

}  // namespace qptr::ir::grammar
