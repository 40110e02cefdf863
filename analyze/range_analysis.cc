#include "analyze/range_analysis.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "analyze/range_rules.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "spirv/unified1/GLSL.std.450.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::ir {
namespace {

using Range = IntegerRange;
using Reader = FactReader<Range>;
using GroupSize = RangeAnalysis::GroupSize;

constexpr size_t kMostOperandsAgain = 5;

// Of an integer, a bool or the components of a vector of them. Zero for any other type.
uint32_t WidthOf(const Module& module, Id type) {
  Instruction scalar = module.Def(type);
  if (scalar.op == Op::TypeVector) scalar = module.Def(as::SequenceType(scalar).element_type());
  if (scalar.op == Op::TypeBool) return 1;
  const uint32_t width = as::NumberType(scalar).width();
  return scalar.op == Op::TypeInt && width <= 64 ? width : 0;
}

// The largest workgroup of the entry points in each dimension, if all have a fixed one.
std::optional<GroupSize> LargestGroup(const Module& module) {
  GroupSize largest{};
  absl::flat_hash_set<Id> sized;
  const auto include = [&](auto size_in) {
    for (size_t axis = 0; axis < 3; ++axis) largest[axis] = std::max(largest[axis], size_in(axis));
  };
  for (const Instruction& mode : module.entry_points) {
    if (mode.op != Op::ExecutionMode || mode[1] != Word(spv::ExecutionMode::LocalSize)) continue;
    sized.insert(mode[0]);
    include([&](size_t axis) { return mode[2 + axis]; });
  }
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint && !sized.contains(as::EntryPoint(entry).entry_point()))
      return std::nullopt;
  }
  // This constant overrides the modes.
  for (const Instruction& global : module.globals) {
    if (!IsConstant(global.op) ||
        module.Find(global.result, Decoration::BuiltIn) != Word(spv::BuiltIn::WorkgroupSize))
      continue;
    include(
        [&](size_t axis) -> uint32_t { return ConstantValue(module, global[axis]).value_or(-1); });
  }
  constexpr uint32_t kLargest = 1 << 20;  // Their product then fits.
  if (std::ranges::min(largest) == 0 || std::ranges::max(largest) > kLargest) return std::nullopt;
  return largest;
}

void Apply(const RangeGuard& guard, const Reader& of, Range& range) {
  if (range.IsEmpty()) return;
  range =
      RangeWhere(range, guard.comparison,
                 guard.other != 0 ? of(guard.other) : Range::Exactly(range.width, guard.literal));
}

}  // namespace

RangeAnalysis::RangeAnalysis(const ValueFlow& flow, RangeGuards::Scope scope)
    : flow_(flow),
      module_(flow.program().module()),
      guards_(flow, scope),
      group_(LargestGroup(module_)) {}

Range RangeAnalysis::Top(Id type) const {
  const uint32_t width = WidthOf(module_, type);
  return Range::Any(width == 0 ? 64 : width);
}

Range RangeAnalysis::Pass(const Passing& passing, const Reader& of) const {
  if (!MayRun(passing.site, of)) return {};
  if (WidthOf(module_, flow_.TypeOf(passing.to)) == 0 ||
      flow_.TypeOf(passing.from) != flow_.TypeOf(passing.to))
    return Top(flow_.TypeOf(passing.to));
  // A loop may test its counter before the step, and pass it on after.
  return At(passing.from, of, passing.site.next != kNoNode ? 1 : 0);
}

Range RangeAnalysis::Widen(Id value, const Range& grown, const Range& before) const {
  return grown.WidenTo(before, guards_.StopsOf(value));
}

Range RangeAnalysis::At(Id value, const Reader& of, int depth) const {
  if (WidthOf(module_, flow_.TypeOf(value)) == 0) return Range::Any(64);
  Range range = of(value);
  const Id source = flow_.SourceOf(value);
  const Instruction definition = flow_.Def(source);
  if (range.IsEmpty() || IsConstant(definition.op)) return range;
  if (depth > 0 && definition.count <= kMostOperandsAgain && !flow_.Covers(definition))
    range = range.Meet(Compute(definition, of, depth - 1));
  guards_.ForEachAt(source, of.site, [&](const RangeGuard& guard) { Apply(guard, of, range); });
  return range;
}

bool RangeAnalysis::MayRun(const FlowSite& site, const Reader& of) const {
  if (!site.function->dominators().IsReached(site.block)) return false;
  const as::BranchConditional branch(site.function->terminator(site.block));
  if (site.next == kNoNode || branch.op != Op::BranchConditional) return true;
  const Range& condition = of(branch.condition());
  const Id label = site.function->block(site.next).label;
  return (branch.true_label() == label && condition.Contains(1)) ||
         (branch.false_label() == label && condition.Contains(0));
}

Range RangeAnalysis::Compute(const Instruction& instruction, const Reader& of, int depth) const {
  const uint32_t width = WidthOf(module_, instruction.type);
  if (width == 0) return Range::Any(64);
  const Range any = Range::Any(width);
  const auto is_tracked = [&](size_t index) {
    return WidthOf(module_, module_.TypeOf(instruction[index])) != 0;
  };
  const auto operand = [&](size_t index) { return At(instruction[index], of, depth); };
  const auto any_of_first = [&](size_t count) {
    Range range;
    for (size_t index = 0; index < count; ++index) {
      if (WidthOf(module_, module_.TypeOf(instruction[index])) != width) return any;
      range = range.Join(operand(index));
    }
    return range;
  };
  switch (instruction.op) {
    case Op::Constant:
    case Op::ConstantNull:
    case Op::ConstantFalse:
      return Range::Exactly(width, as::Scalar(instruction).bits());
    case Op::ConstantTrue:
      return Range::Exactly(width, 1);
    case Op::ConstantComposite:
    case Op::CompositeConstruct:
      return any_of_first(instruction.count);
    case Op::CompositeExtract:
      if (const auto id = InvocationId(module_.Def(instruction[0]), instruction[1], width))
        return *id;
      return any_of_first(1);
    case Op::CopyObject:
    case Op::Bitcast:
      return any_of_first(1);
    case Op::CompositeInsert:
      return any_of_first(2);
    case Op::VectorShuffle:
      // A component numbered -1 is undefined.
      return std::ranges::count(instruction.operands(2), ~0U) != 0 ? any : any_of_first(2);
    case Op::Select:
      return Select(instruction, of, depth);
    case Op::ExtInst:
      return Extended(as::ExtInst(instruction), width, operand);
    case Op::QLoad:
      return InvocationId(instruction, std::nullopt, width).value_or(any);
    case Op::UConvert:
    case Op::SConvert:
      if (module_.Has(instruction.result, Decoration::SaturatedConversion)) return any;
      [[fallthrough]];
    case Op::BitCount:
    case Op::Not:
    case Op::LogicalNot:
    case Op::SNegate:
      return is_tracked(0) ? UnaryRange(instruction.op, width, operand(0)) : any;
    default:
      const OpClass op_class = ClassOf(instruction.op);
      const bool is_binary = instruction.count == 2 &&
                             (op_class == OpClass::kArithmetic || op_class == OpClass::kBit ||
                              op_class == OpClass::kRelationalAndLogical);
      if (!is_binary || !is_tracked(0) || !is_tracked(1)) return any;
      return BinaryRange(instruction.op, width, operand(0), operand(1));
  }
}

// Each side is chosen under the condition. Of vectors, that is so for each component.
Range RangeAnalysis::Select(const Instruction& select, const Reader& of, int depth) const {
  const Id condition = as::Select(select).condition();
  Range range;
  for (const bool truth : {true, false}) {
    if (!At(condition, of, 0).Contains(truth ? 1 : 0)) continue;
    const Id value = select[truth ? 1 : 2];
    if (module_.TypeOf(value) != select.type) return Top(select.type);
    Range side = At(value, of, depth);
    guards_.ForEachUnder(flow_.SourceOf(value), condition, truth,
                         [&](const RangeGuard& guard) { Apply(guard, of, side); });
    range = range.Join(side);
  }
  return range;
}

Range RangeAnalysis::Extended(const as::ExtInst& call, uint32_t width,
                              absl::FunctionRef<Range(size_t)> operand) const {
  struct Choice {
    uint32_t glsl, opencl;
    Op first;             // Chooses between the first two arguments,
    Op second = Op::Nop;  // and between that and the third.
  };
  static constexpr Choice kChoices[] = {
      {GLSLstd450UMin, OpenCLLIB::UMin, Op::ULessThan},
      {GLSLstd450SMin, OpenCLLIB::SMin, Op::SLessThan},
      {GLSLstd450UMax, OpenCLLIB::UMax, Op::UGreaterThan},
      {GLSLstd450SMax, OpenCLLIB::SMax, Op::SGreaterThan},
      {GLSLstd450UClamp, OpenCLLIB::UClamp, Op::UGreaterThan, Op::ULessThan},
      {GLSLstd450SClamp, OpenCLLIB::SClamp, Op::SGreaterThan, Op::SLessThan},
  };
  constexpr size_t kFirst = 2;
  const ExtSet set = SetOf(module_, call.set());
  const auto* choice = std::ranges::find(kChoices, call.number(),
                                         set == ExtSet::kGlsl ? &Choice::glsl : &Choice::opencl);
  if ((set != ExtSet::kGlsl && set != ExtSet::kOpenCl) || choice == std::end(kChoices) ||
      std::ranges::any_of(call.operands(kFirst),
                          [&](Id id) { return WidthOf(module_, module_.TypeOf(id)) != width; }))
    return Range::Any(width);
  const Range chosen = ChosenRange(operand(kFirst), choice->first, operand(kFirst + 1));
  if (choice->second == Op::Nop) return chosen;
  // Bounds in the wrong order give an undefined result.
  if (!RangeWhere(operand(kFirst + 1), choice->first, operand(kFirst + 2)).IsEmpty())
    return Range::Any(width);
  return ChosenRange(chosen, choice->second, operand(kFirst + 2));
}

// If `load` reads the invocation's place in its workgroup: that, or one `component` of it.
std::optional<Range> RangeAnalysis::InvocationId(const Instruction& load,
                                                 std::optional<uint32_t> component,
                                                 uint32_t width) const {
  if (!group_ || load.op != Op::QLoad) return std::nullopt;
  Instruction variable = module_.Def(as::QLoad(load).pointer());
  int64_t offset = 0;
  if (variable.op == Op::QOffset) {
    offset = OffsetOperand(variable);
    variable = module_.Def(as::QOffset(variable).base());
  }
  if (variable.op != Op::QVariable || WidthOf(module_, load.type) != width || width < 32 ||
      WidthOf(module_, VariableOp(variable).declared) != width || offset % (width / 8) != 0)
    return std::nullopt;
  const std::optional<uint32_t> built_in = module_.Find(variable.result, Decoration::BuiltIn);
  const GroupSize& size = *group_;
  if (built_in == Word(spv::BuiltIn::LocalInvocationIndex))
    return Range::Unsigned(width, 0, uint64_t{size[0]} * size[1] * size[2] - 1);
  if (built_in != Word(spv::BuiltIn::LocalInvocationId)) return std::nullopt;
  const uint64_t axis = offset / (width / 8) + component.value_or(0);
  const bool is_one = component || module_.Def(load.type).op != Op::TypeVector;
  return Range::Unsigned(width, 0, (is_one && axis < 3 ? size[axis] : std::ranges::max(size)) - 1);
}

}  // namespace qptr::ir
