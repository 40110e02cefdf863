// Internal: takes an instruction's words apart into operands, by the grammar.

#ifndef QPTR_QPTR_OPERANDS_H_
#define QPTR_QPTR_OPERANDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "qptr/grammar_tables.h"
#include "qptr/module.h"

namespace qptr::ir::grammar {

SetGrammar GrammarOfSet(const Instruction& import);

// The type of the Encoding::kNumber operands of an instruction, and the words that one of them
// takes.
Instruction NumberType(const Module& module, const Instruction& instruction);
size_t NumberWords(const Instruction& type);

// Says which operand comes next, which depends on the values of those before it.
class OperandPattern {
 public:
  explicit OperandPattern(Op op) : main_(&kOperands[InfoOf(op).operands]) {}

  // Encoding::kEnd after the last.
  const OperandInfo& Next() {
    if (parameters_->encoding == Encoding::kEnd) {
      if (pending_bits_ == 0) return Advance(main_);
      parameters_ =
          &kOperands[FindEnumerant(mask_enumeration_, LowestBit(pending_bits_))->parameters];
      pending_bits_ &= pending_bits_ - 1;
    }
    return Advance(parameters_);
  }

  // Each gives the value of the operand that Next() returned, and is false if there is no such.
  bool SelectEnumerant(const OperandInfo& operand, uint32_t value) {
    if (operand.encoding == Encoding::kMask) return value == 0 || SelectBits(operand, value);
    const Enumerant* enumerant = FindEnumerant(operand.enumeration, value);
    if (enumerant == nullptr) return false;
    // An enumerant that is a parameter has none of its own, so one list of parameters is enough.
    if (enumerant->parameters != 0) parameters_ = &kOperands[enumerant->parameters];
    return true;
  }
  bool SelectExtInstruction(SetGrammar set, uint32_t number) {
    // These take only ids, and later versions of a non-semantic set may add to it.
    if (set == SetGrammar::kNone || set == SetGrammar::kShaderDebugInfo) return true;
    const Enumerant* instruction = FindEnumerant(static_cast<uint16_t>(set), number);
    if (instruction == nullptr) return false;
    main_ = &kOperands[instruction->parameters];
    return true;
  }
  bool SelectOpcode(uint32_t opcode) {
    if (opcode >= kSpirvOpcodeEnd) return false;
    const OpInfo& info = InfoOf(static_cast<Op>(opcode));
    if (!info.has_type || info.is_constant) return false;
    main_ = &kOperands[info.operands];
    return true;
  }

 private:
  static const OperandInfo& Advance(const OperandInfo*& at) {
    return *std::exchange(at, at + at->step);
  }
  bool SelectBits(const OperandInfo& operand, uint32_t value) {
    const std::optional<uint32_t> with_parameters = BitsWithParameters(operand.enumeration, value);
    if (with_parameters.value_or(0) != 0) {
      pending_bits_ = *with_parameters;
      mask_enumeration_ = operand.enumeration;
    }
    return with_parameters.has_value();
  }
  // Nothing if a bit is unknown.
  static std::optional<uint32_t> BitsWithParameters(uint16_t enumeration, uint32_t mask);

  const OperandInfo* main_;
  const OperandInfo* parameters_ = kOperands;
  uint32_t pending_bits_ = 0;  // Of a mask, whose parameters are still to come.
  uint16_t mask_enumeration_ = 0;
};

struct Operand {
  Encoding encoding;
  uint16_t enumeration;
  uint32_t index;  // Of its first word.
  uint32_t size;

  bool is_id() const { return encoding == Encoding::kId || encoding == Encoding::kIdOrNone; }
};

// How far an instruction fits the grammar.
struct Fit {
  enum class Flaw : uint8_t { kNone, kTooFew, kTooMany, kOpenString, kUnknownValue };

  Flaw flaw = Flaw::kNone;
  // Of the first operand that does not fit.
  Encoding encoding = Encoding::kEnd;
  uint16_t enumeration = 0;
  uint32_t index = 0;

  bool ok() const { return flaw == Flaw::kNone; }
  std::string Describe(const Instruction& instruction) const;
};

// Whether it is a load or a store whose mask brings only an alignment, as nearly all of a
// Kernel's do. `info.id_mask` then holds, though an id might have stood where the alignment does.
inline bool IsOnlyAligned(const Instruction& access, const OpInfo& info) {
  const Op op = access.op;
  return (op == Op::QLoad || op == Op::QStore || op == Op::Load || op == Op::Store) &&
         access.count == info.fixed_words + 1 &&
         (access.words[info.fixed_words - 1] & Word(spv::MemoryAccessMask::Aligned)) != 0;
}

// Visits the operands in order, as far as they fit.
Fit WalkOperands(const Module& module, const Instruction& instruction,
                 absl::FunctionRef<void(const Operand&)> visit);

// Visits those that are ids other than 0, each with its index.
void WalkIds(const Module& module, const Instruction& instruction,
             absl::FunctionRef<void(size_t, Id)> visit);

// As WalkOperands, for where speed matters more than the size of the code.
template <typename Visit>
Fit WalkOperandsInline(const Module& module, const Instruction& instruction, Visit visit) {
  OperandPattern pattern(instruction.op);
  for (uint32_t index = 0;;) {
    const OperandInfo& info = pattern.Next();
    Operand operand{info.encoding, info.enumeration, index, 1};
    const auto stop = [&](Fit::Flaw flaw) {
      return Fit{flaw, info.encoding, info.enumeration, index};
    };
    const uint32_t left = instruction.count - index;
    if (left == 0) return stop(info.is_required ? Fit::Flaw::kTooFew : Fit::Flaw::kNone);
    const uint32_t word = instruction.words[index];
    bool known = true;
    switch (info.encoding) {
      case Encoding::kEnd:
        return stop(Fit::Flaw::kTooMany);
      case Encoding::kSigned64:
        operand.size = 2;
        break;
      case Encoding::kString:
        operand.size = DecodeString(instruction.operands(index)).size() / 4 + 1;
        if (operand.size > left) return stop(Fit::Flaw::kOpenString);
        break;
      case Encoding::kNumber:
        operand.size = NumberWords(NumberType(module, instruction));
        break;
      case Encoding::kExtInstruction:
        known =
            pattern.SelectExtInstruction(GrammarOfSet(module.Def(instruction[index - 1])), word);
        break;
      case Encoding::kOpcode:
        known = pattern.SelectOpcode(word);
        break;
      case Encoding::kEnum:
      case Encoding::kMask:
        known = pattern.SelectEnumerant(info, word);
        break;
      default:
        break;
    }
    if (!known) return stop(Fit::Flaw::kUnknownValue);
    if (operand.size > left) return stop(Fit::Flaw::kTooFew);
    visit(operand);
    index += operand.size;
  }
}

// The instruction that starts at `origin`, which has to be all there, with its type and result.
inline Instruction DecodeWhole(Words input, size_t origin) {
  const uint32_t* const at = &input[origin];
  const auto op = static_cast<Op>(*at & 0xFFFF);
  const uint32_t has_type = InfoOf(op).has_type;
  const uint32_t has_result = InfoOf(op).has_result;
  const uint32_t before_operands = 1 + has_type + has_result;
  return {.op = op,
          .count = static_cast<uint16_t>((*at >> 16) - before_operands),
          .type = at[has_type] * has_type,
          .result = at[has_type + has_result] * has_result,
          .origin = static_cast<uint32_t>(origin),
          .words = at + before_operands};
}

// The same for any words: the instruction is cut to those that are there.
Instruction Decode(Words input, size_t origin);

inline constexpr size_t kVersionWord = 1, kGeneratorWord = 2, kBoundWord = 3, kHeaderWords = 5;

// Calls `visit(Instruction)` for each instruction of a binary, which need not be well formed.
template <typename Visit>
void ForEachInputInstruction(Words input, Visit visit) {
  for (size_t at = kHeaderWords; at < input.size() && input[at] >> 16 != 0; at += input[at] >> 16) {
    visit(Decode(input, at));
  }
}

}  // namespace qptr::ir::grammar

#endif  // QPTR_QPTR_OPERANDS_H_
