#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/number_text.h"
#include "qptr/text.h"
#include "qptr/writer.h"

namespace qptr::ir {
namespace {

using grammar::Encoding;
using internal::NumberFormat;
using internal::PrintNumber;

std::string EnumerantText(uint16_t enumeration, uint32_t value) {
  const grammar::Enumerant* enumerant = grammar::FindEnumerant(enumeration, value);
  return enumerant != nullptr ? std::string(grammar::Text(enumerant->name)) : absl::StrCat(value);
}

std::string MaskText(uint16_t enumeration, uint32_t mask) {
  if (mask == 0) return EnumerantText(enumeration, 0);
  std::string text;
  for (; mask != 0; mask &= mask - 1) {
    absl::StrAppend(&text, text.empty() ? "" : "|", EnumerantText(enumeration, LowestBit(mask)));
  }
  return text;
}

std::string NumberText(const Instruction& type, Words words) {
  const NumberFormat format = NumberFormat::Of(type);
  std::string text;
  for (size_t at = 0; at < words.size(); at += format.words()) {
    absl::StrAppend(&text, at == 0 ? "" : " ", PrintNumber(format, words.subspan(at)));
  }
  return text;
}

std::string LiteralText(const Module& module, const Instruction& instruction,
                        const grammar::Operand& operand) {
  const Words words = instruction.operands(operand.index).first(operand.size);
  switch (operand.encoding) {
    case Encoding::kSigned64:
      return PrintNumber({NumberFormat::Style::kSigned, 64}, words);
    case Encoding::kFloat:
      return PrintNumber({NumberFormat::Style::kFloat, 32}, words);
    case Encoding::kNumber:
      return NumberText(grammar::NumberType(module, instruction), words);
    case Encoding::kString:
      return absl::StrCat("\"", absl::CEscape(DecodeString(words)), "\"");
    case Encoding::kExtInstruction: {
      const auto set = grammar::GrammarOfSet(module.Def(instruction[operand.index - 1]));
      return set == grammar::SetGrammar::kNone ? absl::StrCat(words[0])
                                               : EnumerantText(Word(set), words[0]);
    }
    case Encoding::kOpcode:
      return std::string(OpName(static_cast<Op>(words[0])).substr(2));
    case Encoding::kEnum:
      return EnumerantText(operand.enumeration, words[0]);
    case Encoding::kMask:
      return MaskText(operand.enumeration, words[0]);
    default:
      return absl::StrCat(words[0]);
  }
}

}  // namespace

std::string Printer::Print(const Instruction& instruction) const {
  std::string text;
  if (instruction.result != 0) absl::StrAppend(&text, Name(instruction.result), " = ");
  absl::StrAppend(&text, OpName(instruction.op));
  if (instruction.type != 0) absl::StrAppend(&text, " ", Name(instruction.type));
  const grammar::Fit fit =
      grammar::WalkOperands(module_, instruction, [&](const grammar::Operand& operand) {
        const Id id = instruction[operand.index];
        absl::StrAppend(&text, " ",
                        !operand.is_id() ? LiteralText(module_, instruction, operand)
                        : id == 0        ? "none"
                                         : Name(id));
      });
  for (const uint32_t word : instruction.operands(fit.index)) {
    absl::StrAppend(&text, " !0x", absl::Hex(word));
  }
  return text;
}

std::string PrintModule(const Module& module) {
  std::string text = absl::StrCat(
      kTextKeyword, " ", kTextVersion, " spirv=", module.version >> 16, ".",
      (module.version >> 8) & 0xFF, " pointer_size=", module.model.pointer_size,
      " bool_size=", module.model.bool_size, " layout=", kTextLayouts[Word(module.model.layout)],
      module.HasFlatPointers() ? " pointers=flat" : "", " generator=0x",
      absl::Hex(module.generator), "\n");
  const Printer printer(module);
  bool in_block = false;
  internal::ForEachRun(module, [&](std::span<const Instruction> run) {
    for (const Instruction& at : run) {
      const bool starts_part =
          at.op == Op::Function || at.op == Op::GraphARM || &at == module.globals.data();
      absl::StrAppend(&text, starts_part ? "\n" : "", in_block ? "  " : "", printer.Print(at),
                      "\n");
      in_block = at.op == Op::Label || (in_block && !IsTerminator(at.op));
    }
  });
  return text;
}

}  // namespace qptr::ir
