#include "legalize/narrow_forms.h"

#include <optional>
#include <utility>

#include "analyze/layouts.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

using enum NarrowForm::Kind;

// For operands that are not negative.
Op WithoutSign(Op op) {
  switch (op) {
    case Op::SLessThan:
      return Op::ULessThan;
    case Op::SLessThanEqual:
      return Op::ULessThanEqual;
    case Op::SGreaterThan:
      return Op::UGreaterThan;
    case Op::SGreaterThanEqual:
      return Op::UGreaterThanEqual;
    default:
      return op;
  }
}

class FormFinder {
 public:
  FormFinder(const Module& module, uint32_t position, LongFacts& facts)
      : module_(module), position_(position), at_(module.code[position]), facts_(facts) {}

  NarrowForm OfLongResult() {
    switch (at_.op) {
      case Op::UConvert:
      case Op::SConvert:
      case Op::CompositeExtract:
        if (facts_.ExtensionBehind(at_.result).op == Op::Nop) return {};
        return {kExtension, facts_.Plain(at_.result)};
      case Op::ShiftLeftLogical:
        if (!ShiftsWithinWord()) return {};
        [[fallthrough]];
      case Op::IAdd:
      case Op::ISub:
      case Op::IMul:
      case Op::SNegate:
      case Op::Not:
      case Op::BitwiseAnd:
      case Op::BitwiseOr:
      case Op::BitwiseXor:
      case Op::Select:
      case Op::Phi:
      case Op::CopyObject:
        return {kSame, facts_.Plain(at_.result), at_.op};
      case Op::ShiftRightLogical:
      case Op::ShiftRightArithmetic:
        return OfRightShift();
      case Op::UDiv:
      case Op::UMod:
        if (!Fits(at_.left(), kFitsUnsigned)) return {};
        return {Fits(at_.right(), kFitsUnsigned) ? kSame : kBigDivisor, kFitsUnsigned, at_.op};
      case Op::SDiv:
        return OfSignedQuotient();
      case Op::ExtInst:
        return OfExtremum();
      default:
        return {};
    }
  }

  NarrowForm OfOtherResult(Analyses& analyses) {
    switch (at_.op) {
      case Op::UConvert:
      case Op::SConvert:
        if (module_.Has(at_.result, Decoration::SaturatedConversion)) return {};
        return {kSame, 0, at_.op};
      case Op::ConvertUToF:
      case Op::ConvertSToF:
        if (Fits(at_.left(), kFitsUnsigned)) return {kSame, 0, Op::ConvertUToF};
        if (at_.op == Op::ConvertUToF || !Fits(at_.left(), kFitsSigned)) return {};
        return {kSame, 0, at_.op};
      case Op::QIndex:
      case Op::QStep:
        return OfIndex(analyses);
      case Op::IEqual:
      case Op::INotEqual:
        if (CommonFit(at_.left(), at_.right()) == 0 && !facts_.EndsShortCount(position_)) return {};
        return {kSame, 0, at_.op};
      case Op::ULessThan:
      case Op::ULessThanEqual:
      case Op::UGreaterThan:
      case Op::UGreaterThanEqual:
      case Op::SLessThan:
      case Op::SLessThanEqual:
      case Op::SGreaterThan:
      case Op::SGreaterThanEqual: {
        // Extending the sign keeps the order of unsigned numbers too.
        const Fit fit = CommonFit(at_.left(), at_.right());
        if (fit == 0) return {};
        return {kSame, 0, (fit & kFitsSigned) != 0 ? at_.op : WithoutSign(at_.op)};
      }
      default:
        return {};
    }
  }

 private:
  bool Fits(Id value, Fit fit) {
    return facts_.IsLong(value) &&
           ((facts_.Plain(value) & fit) != 0 || (facts_.At(value, position_) & fit) != 0);
  }

  // The ranges seldom reconcile two extensions, and are not solved for that.
  Fit CommonFit(Id a, Id b) {
    if (!facts_.IsLong(a) || !facts_.IsLong(b)) return 0;
    if (facts_.Plain(a) != 0 && facts_.Plain(b) != 0) return facts_.Plain(a) & facts_.Plain(b);
    const auto [first, second] = facts_.Plain(a) == 0 ? std::pair(a, b) : std::pair(b, a);
    const Fit fit = facts_.At(first, position_);
    return fit != 0 ? fit & facts_.At(second, position_) : 0;
  }

  bool ShiftsWithinWord() { return facts_.RangeAt(at_.right(), position_).umax < 32; }

  NarrowForm OfRightShift() {
    const bool has_sign = at_.op == Op::ShiftRightArithmetic;
    const int64_t count = ConstantValue(module_, at_.right()).value_or(0);
    if (count > 0 && count <= 32 && facts_.IsLong(FindHighWord(module_, at_.left()).source))
      return {kHighShift, count < 32 ? Fit{0} : has_sign ? kFitsSigned : kFitsUnsigned};
    if (count >= 32) return {};
    if (has_sign && (facts_.Plain(at_.left()) & kFitsSigned) != 0 && ShiftsWithinWord())
      return {kSame, kFitsSigned, at_.op};
    if (Fits(at_.left(), kFitsUnsigned) && ShiftsWithinWord())
      return {kSame, kFitsUnsigned, Op::ShiftRightLogical};
    if (has_sign && Fits(at_.left(), kFitsSigned) && ShiftsWithinWord())
      return {kSame, kFitsSigned, at_.op};
    return {};
  }

  NarrowForm OfSignedQuotient() {
    const Id a = at_.left(), b = at_.right();
    if (!facts_.IsLong(a) || !facts_.IsLong(b)) return {};
    Fit fit = facts_.Plain(a) & facts_.Plain(b);
    if (fit == 0) fit = facts_.At(a, position_) & facts_.At(b, position_);
    if ((fit & kFitsUnsigned) != 0) return {kSame, kFitsUnsigned, Op::UDiv};
    // The least word over -1 does not fit.
    if (fit == 0 || (facts_.RangeAt(b, position_).Contains(~uint64_t{0}) &&
                     facts_.RangeAt(a, position_).smin <= INT32_MIN))
      return {};
    return {kSame, kFitsSigned, Op::SDiv};
  }

  NarrowForm OfExtremum() {
    const as::ExtInst call(at_);
    const uint32_t number = call.number();
    const bool has_sign = number == GLSLstd450SMin || number == GLSLstd450SMax;
    if (SetOf(module_, call.set()) != ExtSet::kGlsl || call.arguments().size() != 2 ||
        (!has_sign && number != GLSLstd450UMin && number != GLSLstd450UMax))
      return {};
    Fit fit = CommonFit(call.arguments()[0], call.arguments()[1]);
    if (has_sign) fit &= kFitsSigned;
    return fit != 0 ? NarrowForm{kSame, fit, at_.op} : NarrowForm{};
  }

  // Most pointers are a few steps from their variable, which spares the analysis.
  bool HasRoot(Analyses& analyses) const {
    constexpr int kFewSteps = 8;
    Instruction pointer = at_;
    for (int step = 0; step < kFewSteps && IsDerivation(pointer.op); ++step)
      pointer = module_.Def(as::PointerUse(pointer).pointer());
    if (pointer.op == Op::QVariable) return true;
    const Pointers& pointers = analyses.pointers();
    return pointers.roots.Find(pointers.places.Base(at_.result)) != nullptr;
  }

  // An index has a sign, so a word reaches only half of the bytes that a buffer may have.
  NarrowForm OfIndex(Analyses& analyses) {
    const as::QStep step(at_);
    if (ConstantValue(module_, step.index()) || !HasRoot(analyses) ||
        (step.stride() == 1 && module_.Has(Capability::StorageBuffer8BitAccess) &&
         facts_.Plain(step.index()) == 0))
      return {};
    return {kSame, 0, at_.op};
  }

  const Module& module_;
  const uint32_t position_;
  const as::Binary at_;
  LongFacts& facts_;
};

}  // namespace

NarrowForm FindNarrowForm(const Module& module, uint32_t position, LongFacts& facts,
                          Analyses& analyses) {
  FormFinder finder(module, position, facts);
  return facts.IsLong(module.code[position].result) ? finder.OfLongResult()
                                                    : finder.OfOtherResult(analyses);
}

HighWord FindHighWord(const Module& module, Id value) {
  const auto high_constant = [&](Id id) -> std::optional<uint32_t> {
    const std::optional<int64_t> constant = ConstantValue(module, id);
    if (!constant || static_cast<uint32_t>(*constant) != 0) return std::nullopt;
    return static_cast<uint32_t>(*constant >> 32);
  };
  HighWord word;
  as::Binary step(module.Def(value));
  if (const auto addend = step.op == Op::IAdd ? high_constant(step.right()) : std::nullopt) {
    word.addend = *addend;
    step = as::Binary(module.Def(step.left()));
  }
  std::optional<uint32_t> factor;
  if (step.op == Op::IMul) factor = high_constant(step.right());
  if (step.op == Op::ShiftLeftLogical) {
    const int64_t count = ConstantValue(module, step.right()).value_or(0);
    if (count >= 32 && count < 64) factor = 1U << (count - 32);
  }
  if (!factor) return {};
  word.source = step.left();
  word.factor = *factor;
  return word;
}

}  // namespace qptr::ir
