#include "legalize/narrow.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "legalize/code_cursor.h"
#include "legalize/long_facts.h"
#include "legalize/narrow_forms.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

using enum NarrowForm::Kind;

class Narrower {
 public:
  Narrower(Module& module, LongFacts& facts)
      : module_(module), facts_(facts), builder_(module), values_(module.bound()) {}

  bool Run(Analyses& analyses) {
    if (!Plan(analyses)) return false;
    builder_.Reserve();
    for (const uint32_t at : FetchedAhead(module_, users_)) Rewrite(cursor_.Take(at));
    cursor_.PassOnRest();
    builder_.Commit();
    return true;
  }

 private:
  enum Need : uint8_t { kLow = 1, kWhole = 2 };
  struct Value {
    NarrowForm form;
    uint8_t needs = 0;
    Id low = 0;
  };

  template <typename Visit>
  void ForEachLong(const Instruction& user, Visit visit) const {
    ForEachId(module_, user, [&](size_t, Id id) {
      if (facts_.IsLong(id)) visit(id);
    });
  }

  void Require(Id id, Need need) {
    if ((values_[id].needs & need) != 0) return;
    values_[id].needs |= need;
    if (values_[id].form.kind != kNone) required_.push_back(id);
  }

  void RequireOperands(const Instruction& user, const NarrowForm& form) {
    if (form.kind == kHighShift) return Require(high_words_[user.result].source, kLow);
    ForEachLong(user, [&](Id id) { Require(id, form.kind == kNone ? kWhole : kLow); });
    if (form.kind == kBigDivisor && (facts_.Plain(user[1]) & kFitsSigned) == 0)
      Require(user[1], kWhole);
  }

  // An extension whose low word nothing takes is as short as it can be.
  bool Gains(const Instruction& user) const {
    const Value& value = values_[user.result];
    return value.form.kind != kNone && (value.form.kind != kExtension || value.needs != kWhole);
  }

  // Says whether any use takes a low word.
  bool Plan(Analyses& analyses) {
    // A specialization constant has no place at which to take its low word.
    const auto is_specialized = [&](Id id) {
      const Op op = module_.Def(id).op;
      return IsConstant(op) && op != Op::Constant && op != Op::ConstantNull;
    };
    const Positions mentions = facts_.FindMentions();
    users_.reserve(mentions.size());
    for (const uint32_t at : FetchedAhead(module_, mentions)) {
      const Instruction& instruction = module_.code[at];
      bool is_user = facts_.IsLong(instruction.result), may_narrow = instruction.result != 0;
      const bool is_component = is_user && instruction.op == Op::CompositeExtract &&
                                facts_.Plain(instruction.result) != 0;
      ForEachId(module_, instruction, [&](size_t, Id id) {
        if (facts_.IsExtendedVector(id) && !is_component) Require(id, kWhole);
        if (!facts_.IsLong(id)) return;
        is_user = true;
        may_narrow &= !is_specialized(id);
      });
      if (is_user || facts_.IsExtendedVector(instruction.result)) users_.push_back(at);
      if (!is_user || !may_narrow) continue;
      NarrowForm form = FindNarrowForm(module_, at, facts_, analyses);
      if (form.kind == kHighShift) {
        const HighWord word = FindHighWord(module_, instruction[0]);
        high_words_[instruction.result] = word;
        if (is_specialized(word.source)) form = {};
      }
      values_[instruction.result].form = form;
    }
    for (const uint32_t at : FetchedAhead(module_, users_)) {
      const Instruction& user = module_.code[at];
      const NarrowForm& form = values_[user.result].form;
      // A form with a 64-bit result waits until that is needed.
      if (!facts_.IsLong(user.result) || form.kind == kNone) RequireOperands(user, form);
    }
    while (!required_.empty()) {
      const Id id = required_.back();
      required_.pop_back();
      Value& value = values_[id];
      if ((value.needs & kWhole) != 0 && value.form.fit == 0) value.form.fit = facts_.Known(id);
      if ((value.needs & kWhole) != 0 && value.form.fit == 0) value.form = {};
      RequireOperands(module_.Def(id), value.form);
    }
    return std::ranges::any_of(users_, [&](uint32_t at) { return Gains(module_.code[at]); });
  }

  Id Low(Id id) {
    if (const auto constant = ConstantValue(module_, id))
      return builder_.Constant(static_cast<uint32_t>(*constant));
    const as::Unary definition(module_.Def(id));
    if (definition.op == Op::Undef) return builder_.Constant(0);
    Value& value = values_[id];
    if (value.low != 0) return value.low;
    if (value.form.kind == kExtension && module_.TypeOf(definition.operand()) == builder_.Uint())
      return value.low = definition.operand();
    value.low = module_.NewId();
    module_.Define({.op = Op::Undef, .type = builder_.Uint(), .result = value.low});
    return value.low;
  }

  // A phi may have named the word already.
  void SetLow(Id id, Id word) {
    if (values_[id].low == 0) {
      values_[id].low = builder_.Pin(word);
    } else {
      builder_.EmitAs(values_[id].low, Op::CopyObject, builder_.Uint(), {word});
    }
  }

  void EmitOnLowWords(const Instruction& instruction, Op op, Id type, Id result) {
    Operands operands(instruction.operands().begin(), instruction.operands().end());
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      if (facts_.IsLong(id)) operands[operand] = Low(id);
    });
    const bool is_truncation = op == Op::UConvert || op == Op::SConvert;
    if (is_truncation && builder_.WidthOf(result) == 32)
      return builder_.DefineAs(result, builder_.Bitcast(type, operands[0]));
    builder_.EmitAs(result, op, type, operands);
  }

  void EmitExtended(const Instruction& instruction) {
    const as::Unary extension(facts_.ExtensionBehind(instruction.result));
    const Id low = Low(instruction.result);
    if (instruction.op == Op::CompositeExtract) {
      builder_.EmitAs(low, instruction.op, builder_.Uint(), {extension.operand(), instruction[1]});
    } else if (low != extension.operand()) {
      builder_.EmitAs(low, extension.op, builder_.Uint(), {extension.operand()});
    }
  }

  Id EmitHighShift(const as::Binary& shift) {
    const HighWord word = high_words_[shift.result];
    const Id scaled = builder_.Apply(Op::IMul, Low(word.source), word.factor);
    const auto count = static_cast<uint32_t>(ConstantValue(module_, shift.right()).value_or(0));
    return builder_.Apply(Op::ShiftLeftLogical, builder_.Apply(Op::IAdd, scaled, word.addend),
                          32 - count);
  }

  Id EmitWithBigDivisor(const as::Binary& division) {
    const Id word = builder_.Uint(), dividend = Low(division.left()), zero = builder_.Constant(0);
    Id divisor = Low(division.right());
    Id is_big = 0;
    if ((facts_.Plain(division.right()) & kFitsSigned) != 0) {
      is_big = builder_.Emit(Op::SLessThan, builder_.Bool(), {divisor, zero});
    } else {
      is_big = builder_.Emit(Op::UGreaterThan, builder_.Bool(),
                             {division.right(), builder_.Constant(division.type, UINT32_MAX)});
      divisor = builder_.Select(word, is_big, builder_.Constant(1), divisor);  // It may be zero.
    }
    return builder_.Select(word, is_big, division.op == Op::UDiv ? zero : dividend,
                           builder_.Apply2(division.op, dividend, divisor));
  }

  // Gives a value the width that it is needed in and was not computed in.
  void Convert(Id id) {
    const NarrowForm& form = values_[id].form;
    if (form.kind == kNone) return builder_.EmitAs(Low(id), Op::UConvert, builder_.Uint(), {id});
    module_.RemoveAnnotations(id, [](const Instruction&) { return true; });
    builder_.EmitAs(id, (form.fit & kFitsUnsigned) != 0 ? Op::UConvert : Op::SConvert,
                    module_.TypeOf(id), {Low(id)});
  }

  void Rewrite(const Instruction& instruction) {
    const Id id = instruction.result;
    const NarrowForm form = values_[id].form;
    const uint8_t needs = values_[id].needs;
    if (facts_.IsExtendedVector(id) && needs == 0) return;
    // A component is taken anew in any case, as its extended vector may go.
    const bool is_component = form.kind == kExtension && instruction.op == Op::CompositeExtract;
    if (!Gains(instruction) && !is_component) {
      builder_.code.push_back(instruction);
      if ((needs & kLow) != 0 && instruction.op != Op::Undef) cursor_.FollowUp();
      return;
    }
    if (!facts_.IsLong(id)) return EmitOnLowWords(instruction, form.op, instruction.type, id);
    if (needs == 0) return;
    if (form.kind == kExtension) {
      EmitExtended(instruction);
    } else if (form.kind == kSame) {
      EmitOnLowWords(instruction, form.op, builder_.Uint(), Low(id));
    } else {
      const as::Binary operands(instruction);
      SetLow(id, form.kind == kHighShift ? EmitHighShift(operands) : EmitWithBigDivisor(operands));
    }
    if ((needs & kWhole) != 0) cursor_.FollowUp();
  }

  Module& module_;
  LongFacts& facts_;
  Builder builder_;
  std::vector<Value> values_;
  std::vector<uint32_t> users_;  // Where values of 64 bits are defined or used.
  IdMap<HighWord> high_words_;   // By the shift.
  std::vector<Id> required_;     // Their needs have grown.
  CodeCursor cursor_{builder_, [this](const Instruction& value) { Convert(value.result); }};
};

}  // namespace

bool NarrowIntegers(Module& module, Analyses& analyses) {
  if (!module.HasFlatPointers()) return false;
  LongFacts facts(module);
  return facts.any() && Narrower(module, facts).Run(analyses);
}

}  // namespace qptr::ir
