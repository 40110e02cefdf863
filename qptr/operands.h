// Internal: takes an instruction's words apart into operands, by the grammar.

#ifndef QPTR_QPTR_OPERANDS_H_
#define QPTR_QPTR_OPERANDS_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "qptr/grammar_tables.h"
#include "qptr/module.h"

namespace qptr::ir::grammar {

SetGrammar GrammarOfSet(const Module& module, Id import);

// The type of the Form::kNumber operands of an instruction, and the words that one of them takes.
Instruction NumberType(const Module& module, const Instruction& instruction);
size_t NumberWords(const Instruction& type);

// Says which operand comes next, which depends on the values of those before it.
class OperandPattern {
 public:
  explicit OperandPattern(Op op) : main_(&kOperands[InfoOf(op).operands]) {}

  // Form::kEnd after the last.
  OperandInfo Next();

  // Each gives the value of the operand that Next() returned, and is false if there is no such.
  bool SelectEnumerant(const OperandInfo& operand, uint32_t value);
  bool SelectExtInstruction(SetGrammar set, uint32_t number);
  bool SelectOpcode(uint32_t opcode);

 private:
  const OperandInfo* main_;
  const OperandInfo* parameters_ = kOperands;
  uint32_t pending_bits_ = 0;  // Of a mask, whose parameters are still to come.
  uint16_t mask_enumeration_ = 0;
};

inline bool IsRequired(const OperandInfo& operand) {
  return operand.form != Form::kEnd &&
         (operand.quantity == Quantity::kOne || operand.quantity == Quantity::kPairEnd);
}

struct Operand {
  Form form;
  uint16_t enumeration;
  uint32_t index;  // Of its first word.
  uint32_t size;

  bool is_id() const { return form == Form::kId || form == Form::kIdOrNone; }
};

// How far an instruction fits the grammar.
struct Fit {
  enum class Flaw : uint8_t { kNone, kTooFew, kTooMany, kOpenString, kUnknownValue };

  Flaw flaw = Flaw::kNone;
  Operand at = {};  // The first operand that does not fit.

  bool ok() const { return flaw == Flaw::kNone; }
  std::string Describe(const Instruction& instruction) const;
};

// Visits the operands in order, as far as they fit.
Fit WalkOperands(const Module& module, const Instruction& instruction,
                 absl::FunctionRef<void(const Operand&)> visit);

// The instruction that starts at `origin`, cut to the words that are there.
inline Instruction Decode(Words input, size_t origin) {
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

inline constexpr size_t kHeaderWords = 5;

// Calls `visit(Instruction)` for each instruction of a binary, which need not be well formed.
template <typename Visit>
void ForEachInputInstruction(Words input, Visit visit) {
  for (size_t at = kHeaderWords; at < input.size() && input[at] >> 16 != 0; at += input[at] >> 16) {
    visit(Decode(input, at));
  }
}

}  // namespace qptr::ir::grammar

#endif  // QPTR_QPTR_OPERANDS_H_
