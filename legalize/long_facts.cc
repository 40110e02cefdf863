#include "legalize/long_facts.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "analyze/range_rules.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

constexpr Fit kFitsBoth = kFitsUnsigned | kFitsSigned;
constexpr int64_t kLongestStep = 1 << 30;

Fit FitOfRange(const IntegerRange& range) {
  if (range.width != 64) return 0;
  return (range.umax <= UINT32_MAX ? kFitsUnsigned : 0) |
         (range.smin >= INT32_MIN && range.smax <= INT32_MAX ? kFitsSigned : 0);
}

bool MayGainFromBounds(Op op) {
  return ComparesIntegers(op) ||
         IsOneOf<Op::Function, Op::FunctionCall, Op::UDiv, Op::UMod, Op::SDiv, Op::ShiftLeftLogical,
                 Op::ShiftRightLogical, Op::ShiftRightArithmetic>(op);
}

// Whether it is loaded from a local variable, or is arithmetic that may be of one.
bool MayBeOfLocal(const Module& module, Id value) {
  const as::QLoad load(module.Def(value));
  if (load.op != Op::QLoad) return ClassOf(load.op) == OpClass::kArithmetic;
  const Instruction pointer = module.Def(load.pointer());
  return pointer.op == Op::QVariable && VariableOp(pointer).storage == StorageClass::Function;
}

// A converted Kernel has the mode on every entry point or on none.
std::optional<Instruction> CommonLocalSize(const Module& module) {
  std::optional<Instruction> common;
  for (const Instruction& instruction : module.entry_points) {
    const as::ExecutionMode mode(instruction);
    if (mode.op != Op::ExecutionMode || mode.mode() != spv::ExecutionMode::LocalSize) continue;
    if (common && !std::ranges::equal(common->operands(1), mode.operands(1))) return std::nullopt;
    common = instruction;
  }
  return common;
}

}  // namespace

std::pair<Id, int64_t> TakeOffConstant(const Module& module, Id value) {
  const as::Binary sum(module.Def(value));
  if (sum.op != Op::IAdd && sum.op != Op::ISub) return {value, 0};
  const int64_t constant = ConstantValue(module, sum.right()).value_or(0);
  if (constant == 0 || constant < -kLongestStep || constant > kLongestStep) return {value, 0};
  return {sum.left(), sum.op == Op::IAdd ? constant : -constant};
}

LongFacts::LongFacts(const Module& module) : module_(module) {
  std::vector<Id> types;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::TypeInt && as::TypeInt(global).width() == 64)
      types.push_back(global.result);
  }
  if (types.size() != 1 || as::TypeInt(module.Def(types[0])).signedness() != 0) return;
  facts_.resize(module.bound());
  size_mode_ = CommonLocalSize(module);
  const auto is_long = [type = types[0]](const Instruction& value) { return value.type == type; };
  for (const auto* section : {&module.globals, &module.code}) {
    for (const uint32_t at : Positions(*section, is_long)) {
      const Instruction& instruction = (*section)[at];
      if (instruction.op == Op::Function) continue;
      Define(instruction);
      any_ |= section == &module.code;
    }
  }
}

Positions LongFacts::FindMentions() const {
  const auto is_wanted = [facts = facts_.data()](Id id) {
    return int{facts[id].is_long} | int{facts[id].is_extended_vector};
  };
  return PositionsByOperands(
      module_.code, [scanner = IdScanner(module_), is_wanted](const Instruction& at) {
        return (is_wanted(at.result) | int{scanner.NamesAny(at, is_wanted)}) != 0;
      });
}

Instruction LongFacts::ExtensionBehind(Id value) const {
  as::Unary source(module_.Def(value));
  const bool is_component = source.op == Op::CompositeExtract && source.count == 2;
  if (is_component) source = as::Unary(module_.Def(source.operand()));
  if ((source.op != Op::UConvert && source.op != Op::SConvert) ||
      module_.Has(source.result, Decoration::SaturatedConversion))
    return {};
  Instruction from = module_.Def(module_.TypeOf(source.operand()));
  if (is_component) from = module_.Def(as::SequenceType(from).element_type());
  const as::TypeInt type(from);
  const bool is_narrow = is_component ? type.width() == 32 : type.width() <= 32;
  if (type.op != Op::TypeInt || !is_narrow || type.signedness() != 0) return {};
  return source;
}

Fit LongFacts::FitOf(const Instruction& instruction) const {
  const auto of = [&](size_t operand) -> Fit {
    return IsLong(instruction[operand]) ? Plain(instruction[operand]) : 0;
  };
  const auto right = [&] { return ConstantValue(module_, instruction[1]).value_or(0); };
  switch (instruction.op) {
    case Op::Constant:
    case Op::ConstantNull:
      return FitOfRange(
          IntegerRange::Exactly(64, ConstantValue(module_, instruction.result).value_or(0)));
    case Op::UConvert:
    case Op::SConvert:
    case Op::CompositeExtract: {
      const as::Unary extension(ExtensionBehind(instruction.result));
      if (extension.op != Op::UConvert) return extension.op == Op::SConvert ? kFitsSigned : 0;
      const as::TypeInt from(module_.Def(module_.TypeOf(extension.operand())));
      return from.op == Op::TypeInt && from.width() < 32 ? kFitsBoth : kFitsUnsigned;
    }
    case Op::CopyObject:
      return of(0);
    case Op::Select:
      return of(1) & of(2);
    case Op::BitwiseAnd:
      if (of(0) == kFitsBoth || of(1) == kFitsBoth) return kFitsBoth;
      return (of(0) & of(1)) | ((of(0) | of(1)) & kFitsUnsigned);
    case Op::BitwiseOr:
    case Op::BitwiseXor:
      return of(0) & of(1);
    case Op::UMod:
      return (of(0) | of(1)) & kFitsUnsigned;
    case Op::UDiv:
      return of(0) & kFitsUnsigned;
    case Op::SDiv:
      return right() > 0 ? of(0) : 0;
    case Op::ShiftRightLogical:
      return right() >= 32 ? kFitsUnsigned : of(0) & kFitsUnsigned;
    case Op::ShiftRightArithmetic:
      return right() >= 32 ? kFitsSigned : of(0);
    default:
      return 0;
  }
}

std::optional<int64_t> LongFacts::SizeAlong(uint32_t axis) const {
  if (!size_mode_) return std::nullopt;
  return (*size_mode_)[2 + axis];
}

LongFacts::Fact LongFacts::RoleOf(const Instruction& instruction) const {
  const auto along = [](uint32_t axis, Role role) {
    return Fact{.axis = static_cast<uint8_t>(axis), .role = role};
  };
  if (instruction.op == Op::CompositeExtract) {
    const as::Unary extension(ExtensionBehind(instruction.result));
    const uint32_t axis = instruction[1];
    if (extension.op != Op::UConvert || axis >= 3) return {};
    const Instruction source = module_.Def(extension.operand());
    const std::optional<uint32_t> built_in = module_.Find(
        source.op == Op::QLoad ? as::QLoad(source).pointer() : source.result, Decoration::BuiltIn);
    if (built_in == Word(spv::BuiltIn::WorkgroupId)) return along(axis, kGroup);
    if (built_in == Word(spv::BuiltIn::LocalInvocationId)) return along(axis, kLocal);
    const bool is_size = built_in == Word(spv::BuiltIn::WorkgroupSize) ||
                         (source.op == Op::ConstantComposite && SizeAlong(axis) &&
                          ConstantValue(module_, source[axis]) == SizeAlong(axis));
    return is_size ? along(axis, kSize) : Fact{};
  }
  const Op op = instruction.op;
  if (op != Op::IAdd && op != Op::IMul && op != Op::ShiftLeftLogical) return {};
  for (const size_t side : {0, 1}) {
    const Id own = instruction[side], other = instruction[1 - side];
    if (!IsLong(own) || !IsLong(other)) break;
    const uint32_t axis = facts_[own].axis;
    const Role partner = facts_[other].axis == axis ? facts_[other].role : kNoRole;
    // A transposition takes the local id of another axis.
    const bool is_in_group =
        partner == kLocal || (facts_[other].role == kLocal && size_mode_ &&
                              SizeAlong(facts_[other].axis) <= SizeAlong(axis));
    if (op == Op::IAdd && facts_[own].role == kGroupStart && is_in_group)
      return along(axis, kGlobal);
    if (op == Op::IAdd || facts_[own].role != kGroup) continue;
    int64_t factor = ConstantValue(module_, other).value_or(-1);
    if (op == Op::ShiftLeftLogical)
      factor = side == 0 && factor >= 0 && factor < 32 ? int64_t{1} << factor : -1;
    if (factor == SizeAlong(axis) || (op == Op::IMul && partner == kSize))
      return along(axis, kGroupStart);
  }
  return {};
}

void LongFacts::Define(const Instruction& instruction) {
  Fact fact = RoleOf(instruction);
  const Fit fit = FitOf(instruction) | (fact.role != kNoRole ? kFitsUnsigned : 0);
  const Op op = instruction.op;
  const OpClass op_class = ClassOf(op);
  const bool is_followed = op_class == OpClass::kArithmetic || op_class == OpClass::kBit ||
                           op == Op::Phi || op == Op::Select || op == Op::ExtInst ||
                           op == Op::CopyObject || op == Op::FunctionCall ||
                           op == Op::FunctionParameter || op == Op::Constant;
  bool is_opaque = !is_followed;
  ForEachId(module_, instruction,
            [&](size_t, Id id) { is_opaque |= IsLong(id) && facts_[id].is_opaque; });
  fact.is_long = true;
  fact.is_opaque = is_opaque && fit == 0;
  fact.fit = fit;
  facts_[instruction.result] = fact;
  if (op == Op::CompositeExtract && fit != 0) facts_[instruction[0]].is_extended_vector = true;
}

Fit LongFacts::Known(Id value) const {
  const IntegerRange* range = ranges_ ? ranges_->Solved(value) : nullptr;
  return Plain(value) | (range != nullptr ? FitOfRange(*range) : 0);
}

// Unoptimized code keeps its narrower integers in variables, which are costly to follow. Their
// bounds matter to a division or shift, to the callers of a function that divides, and to a
// comparison of a counter or sum.
std::vector<uint32_t> LongFacts::FindWhereLocalsMatter() const {
  const auto is_hopeful = [&](Id value) { return IsLong(value) && !facts_[value].is_opaque; };
  const auto is_sum = [&](Id value) {
    return is_hopeful(value) && Plain(value) == 0 &&
           IsOneOf<Op::Phi, Op::IAdd, Op::ISub, Op::IMul>(module_.Def(value).op);
  };
  const auto may_gain = [&](Id argument) {
    const as::Unary extension(module_.Def(argument));
    return is_sum(argument) ||
           (extension.op == Op::SConvert && MayBeOfLocal(module_, extension.operand()));
  };
  std::vector<uint32_t> found, calls;
  std::vector<bool> divides(facts_.size());
  Id function = 0;
  for (const uint32_t at : PositionsWhere<MayGainFromBounds>(module_.code)) {
    const as::Binary user(module_.code[at]);
    if (user.op == Op::Function) {
      function = user.result;
    } else if (user.op == Op::FunctionCall) {
      calls.push_back(at);
    } else if (IsLong(user.result) ? is_hopeful(user.left())
                                   : is_sum(user.left()) || is_sum(user.right())) {
      found.push_back(at);
      if (user.op == Op::UDiv || user.op == Op::UMod) divides[function] = true;
    }
  }
  for (const uint32_t at : calls) {
    const Instruction& call = module_.code[at];
    const Id callee = call[as::FunctionCall::kFunction];
    if (callee < divides.size() && divides[callee] &&
        std::ranges::any_of(call.operands(as::FunctionCall::kArguments), may_gain))
      found.push_back(at);
  }
  std::ranges::sort(found);
  return found;
}

RangeSlices& LongFacts::ranges() {
  return ranges_ ? *ranges_ : ranges_.emplace(module_, FindWhereLocalsMatter());
}

IntegerRange LongFacts::RangeAt(Id value, uint32_t position) {
  if (const auto constant = ConstantValue(module_, value))
    return IntegerRange::Exactly(64, *constant);
  if (IsLong(value) && facts_[value].is_opaque) return IntegerRange::Any(64);
  const IntegerRange range = ranges().At(value, position);
  return range.IsEmpty() ? IntegerRange::Any(64) : range;
}

Fit LongFacts::At(Id value, uint32_t position) {
  return Plain(value) | FitOfRange(RangeAt(value, position));
}

bool LongFacts::EndsShortCount(uint32_t position) {
  const as::Binary test(module_.code[position]);
  return EndsShortCount(position, test.left(), test.right()) ||
         EndsShortCount(position, test.right(), test.left());
}

bool LongFacts::EndsShortCount(uint32_t position, Id counter, Id limit) {
  const auto [current, lead] = TakeOffConstant(module_, counter);
  const Instruction phi = module_.Def(current);
  if (phi.op != Op::Phi || phi.count != 4) return false;
  const size_t back = TakeOffConstant(module_, phi[0]).first == current ? 0 : 2;
  const auto [stepped, step] = TakeOffConstant(module_, phi[back]);
  if (stepped != current || step == 0) return false;

  // The limit is the same in each round, and another round follows only if the test has failed.
  const as::Binary test(module_.code[position]);
  const FlowSite site = ranges().HomeOf(test.result), limit_site = ranges().HomeOf(limit);
  const FlowSite phi_site = ranges().HomeOf(current);
  if (site.function == nullptr || phi_site.function != site.function) return false;
  const FunctionView& view = *site.function;
  const DominatorTree& tree = view.dominators();
  const Node block = site.block, header = phi_site.block, latch = view.Find(phi[back + 1]);
  const Node home = limit_site.function == &view ? limit_site.block : kNoNode;
  if (latch == kNoNode || !tree.IsReached(latch) || home == header ||
      (home != kNoNode && !tree.Dominates(home, header)))
    return false;
  const as::BranchConditional branch(view.terminator(block));
  if (branch.op != Op::BranchConditional || branch.condition() != test.result ||
      branch.true_label() == branch.false_label())
    return false;
  const Node next = view.Find(test.op == Op::IEqual ? branch.false_label() : branch.true_label());
  if (next == kNoNode) return false;
  const bool guards =
      next == header ? block == latch
                     : view.graph().predecessors(next).size() == 1 && tree.Dominates(next, latch);
  if (!guards) return false;

  // On the way in, since the start may be computed anew before the loop is entered again.
  const Node entry = view.Find(phi[3 - back]);
  if (entry == kNoNode) return false;
  const IntegerRange start = RangeAt(phi[2 - back], view.block(entry).terminator);
  const IntegerRange end = RangeAt(limit, view.block(entry).terminator);
  if (FitOfRange(start) == 0 || FitOfRange(end) == 0) return false;
  // It must not step over the limit.
  const auto stride = static_cast<uint64_t>(std::abs(step));
  const uint32_t zeros = std::min(start.trailing_zeros(), end.trailing_zeros());
  if (!std::has_single_bit(stride) || lead % step != 0 ||
      std::cmp_less(zeros, std::countr_zero(stride)))
    return false;
  const int64_t least = end.smin - start.smax - lead, most = end.smax - start.smin - lead;
  return step > 0 ? least >= 0 && most <= UINT32_MAX : most <= 0 && -least <= UINT32_MAX;
}

}  // namespace qptr::ir
