#include "legalize/countdowns.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "legalize/walk_ends.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace {

// A count that misses zero then wraps only after 2^48 rounds, which no loop lives to see.
constexpr int64_t kLongestStepBits = 16;

// A phi of 64 bits that loses `step` in each round. It starts at `rounds * step`, or else at
// `last * step - first * step`.
struct Countdown {
  Id phi = 0;
  Id next = 0;
  size_t start_operand = 0;
  Id rounds = 0;
  Id first = 0, last = 0;  // Words, which are extended.
  bool is_read = false;    // By anything but its own cycle and tests for zero.
  std::vector<Id> tests = {};
};

// In any of the ways in which clang spells that.
bool IsExtendedWord(const Module& module, const as::Binary& value) {
  if (IsOneOf<Op::UConvert, Op::SConvert>(value.op)) return ValueWidth(module, value.left()) <= 32;
  const int64_t constant = ConstantValue(module, value.right()).value_or(-1);
  if (value.op == Op::BitwiseAnd) return constant >= 0 && constant <= UINT32_MAX;
  return IsOneOf<Op::ShiftRightLogical, Op::ShiftRightArithmetic>(value.op) && constant >= 32;
}

// The extended word that `value` is `step` times, or 0.
Id QuotientOf(const Module& module, Id value, int64_t step) {
  const as::Binary product(module.Def(value));
  if (!IsOneOf<Op::IMul, Op::ShiftLeftLogical>(product.op)) return 0;
  int64_t factor = ConstantValue(module, product.right()).value_or(0);
  if (product.op == Op::ShiftLeftLogical)
    factor = factor >= 0 && factor <= kLongestStepBits ? int64_t{1} << factor : 0;
  const as::Binary quotient(module.Def(product.left()));
  const bool fits = quotient.type == product.type && IsExtendedWord(module, quotient);
  return factor == step && fits ? quotient.result : 0;
}

// The word whose extension `value` is `step` times, or 0.
Id WordIn(const Module& module, Id value, int64_t step) {
  const as::Unary extension(module.Def(step == 1 ? value : QuotientOf(module, value, step)));
  const bool extends = IsOneOf<Op::UConvert, Op::SConvert>(extension.op) &&
                       ValueWidth(module, extension.operand()) == 32;
  return extends ? extension.operand() : 0;
}

std::optional<Countdown> AsCountdown(const Module& module, const Instruction& phi) {
  const as::TypeInt type(module.Def(phi.type));
  if (phi.count != 4 || type.op != Op::TypeInt || type.width() != 64) return std::nullopt;
  for (const size_t start : {0, 2}) {
    const as::Binary next(module.Def(phi[2 - start]));
    if (next.op != Op::IAdd || next.left() != phi.result) continue;
    const int64_t addend = ConstantValue(module, next.right()).value_or(0);
    if (addend >= 0 || addend < -(int64_t{1} << kLongestStepBits)) continue;
    Countdown found{phi.result, next.result, start};
    if (const as::Binary distance(module.Def(phi[start])); distance.op == Op::ISub) {
      found.last = WordIn(module, distance.left(), -addend);
      found.first = WordIn(module, distance.right(), -addend);
    } else if (addend != -1) {
      found.rounds = QuotientOf(module, phi[start], -addend);
    }
    if (found.rounds != 0 || (found.first != 0 && found.last != 0)) return found;
  }
  return std::nullopt;
}

// The integer behind a pointer that is made of one, or else the value itself.
Id IntegerOf(const Module& module, Id value) {
  const as::QFromAddress pointer(module.Def(value));
  const bool is_whole = pointer.op == Op::QFromAddress && module.model.pointer_size == 8;
  return is_whole ? pointer.address() : value;
}

// Clang may make a pointer of the count, and compare that with null.
bool TestsForZero(const Module& module, const Instruction& test) {
  return IsOneOf<Op::IEqual, Op::INotEqual, Op::PtrEqual, Op::PtrNotEqual>(test.op) &&
         ConstantValue(module, IntegerOf(module, as::Binary(test).right())) == 0;
}

class CountdownRewriter {
 public:
  explicit CountdownRewriter(Module& module) : module_(module), builder_(module) {}

  bool Run() {
    for (const uint32_t at : PositionsOf<Op::Phi>(module_.code)) {
      const std::optional<Countdown> found = AsCountdown(module_, module_.code[at]);
      if (!found) continue;
      for (const Id value : {found->phi, found->next}) numbers_[value] = countdowns_.size();
      countdowns_.push_back(*found);
    }
    if (countdowns_.empty()) return false;
    for (const Instruction& user : module_.code) NoteReads(user);
    if (std::ranges::all_of(countdowns_, &Countdown::is_read)) return false;
    for (Instruction& instruction : module_.code) instruction = Rewritten(instruction);
    std::erase_if(module_.code, [](const Instruction& gone) { return gone.op == Op::Nop; });

    std::vector<RoundCount> counts;
    for (const Countdown& each : countdowns_) {
      if (!each.is_read && each.tests.size() == 1)
        counts.push_back({each.phi, each.next, each.tests[0], each.first, each.last});
    }
    EndWalksOnIndices(module_, counts);
    return true;
  }

 private:
  // The one that `value` is the phi or the next value of, also as a pointer.
  Countdown* Of(Id value) {
    const size_t* number = numbers_.Find(IntegerOf(module_, value));
    return number != nullptr ? &countdowns_[*number] : nullptr;
  }

  void NoteReads(const Instruction& user) {
    ForEachId(module_, user, [&](size_t, Id id) {
      Countdown* const used = Of(id);
      if (used == nullptr || Of(user.result) == used) return;
      if (TestsForZero(module_, user)) {
        used->tests.push_back(user.result);
      } else {
        used->is_read = true;
      }
    });
  }

  Instruction Rewritten(const Instruction& old) {
    const bool is_test = TestsForZero(module_, old);
    const Countdown* countdown = Of(is_test ? as::Binary(old).left() : old.result);
    if (countdown == nullptr || countdown->is_read) return old;
    builder_.origin = old.origin;
    if (is_test) {
      const Id count = IntegerOf(module_, as::Binary(old).left());
      const Op op = IsOneOf<Op::IEqual, Op::PtrEqual>(old.op) ? Op::IEqual : Op::INotEqual;
      return module_.Make(op, old.type, old.result,
                          {count, builder_.Constant(module_.TypeOf(count), 0)}, old.origin);
    }
    if (old.op == Op::QFromAddress) return {};
    if (countdown->rounds == 0) return old;
    return old.op == Op::Phi ? module_.With(old, countdown->start_operand, countdown->rounds)
                             : module_.With(old, 1, builder_.Constant(old.type, -1));
  }

  Module& module_;
  Builder builder_;
  std::vector<Countdown> countdowns_;
  IdMap<size_t> numbers_;  // By the phi and by its next value.
};

}  // namespace

bool UndoCountdowns(Module& module) { return CountdownRewriter(module).Run(); }

}  // namespace qptr::ir
