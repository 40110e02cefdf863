#include "legalize/editing.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "legalize/use_marks.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Gives 0 for a sum with no term and no constant.
Id EmitSum(Builder& builder, const Linear& number, int64_t divisor) {
  Id sum = 0;
  for (auto [index, factor] : number.terms) {
    if (builder.WidthOf(index) != 32) index = builder.Resize(builder.Uint(), index, true);
    const bool subtracts = factor < 0 && sum != 0;
    const Id scaled = builder.Apply(
        Op::IMul, index, static_cast<uint32_t>((subtracts ? -factor : factor) / divisor));
    sum = sum == 0 ? scaled : builder.Apply2(subtracts ? Op::ISub : Op::IAdd, sum, scaled);
  }
  const auto constant = static_cast<uint32_t>(number.constant / divisor);
  if (sum == 0) return constant == 0 ? 0 : builder.Constant(constant);
  return builder.Apply(Op::IAdd, sum, constant);
}

}  // namespace

Linear Linear::Of(int64_t constant, const Terms& terms) {
  Linear number{.constant = constant};
  for (const Term& term : terms) number.terms.emplace_back(term.index, term.stride);
  return number;
}

void Linear::Add(const Linear& other, int64_t factor) {
  constant += other.constant * factor;
  for (const auto& [index, scale] : other.terms) {
    const auto same = std::ranges::find(terms, index, &std::pair<Id, int64_t>::first);
    if (same == terms.end()) {
      terms.emplace_back(index, scale * factor);
    } else {
      same->second += scale * factor;
      if (same->second == 0) terms.erase(same);
    }
  }
}

Id EmitQuotient(Builder& builder, const Linear& number, int64_t divisor, bool any_sign) {
  // What the divisor divides is scaled down at no cost. Only the rest needs a division.
  Linear whole{.constant = number.constant};
  Linear rest;
  for (const auto& term : number.terms) {
    if (const auto constant = ConstantValue(builder.module(), term.first)) {
      whole.constant = Saturate(whole.constant + SaturatingMultiply(*constant, term.second));
    } else {
      (term.second % divisor == 0 ? whole : rest).terms.push_back(term);
    }
  }
  if (!rest.terms.empty()) {
    rest.constant = FloorMod(whole.constant, divisor);
    whole.constant -= rest.constant;
    int64_t common = std::gcd(divisor, rest.constant);
    for (const auto& term : rest.terms) common = std::gcd(common, term.second);
    const auto left = static_cast<uint32_t>(divisor / common);
    const Id sum = EmitSum(builder, rest, common);
    whole.terms.emplace_back(std::has_single_bit(left) ? builder.Apply(Op::ShiftRightArithmetic,
                                                                       sum, std::countr_zero(left))
                                                       : builder.Apply(Op::SDiv, sum, left),
                             divisor);
  }
  const Id quotient = EmitSum(builder, whole, divisor);
  if (quotient == 0) return builder.Constant(0);
  return any_sign ? quotient : builder.Bitcast(builder.Uint(), quotient);
}

Id Rederive(Builder& builder, const Place& place, Id base, absl::FunctionRef<Id(Id)> map) {
  Module& module = builder.module();
  Id pointer = base;
  for (const Id index : place.descriptors) {
    pointer = builder.Emit(Op::QElement, builder.Pointer(), {pointer, map(index)});
    if (place.non_uniform) module.Decorate(pointer, Decoration::NonUniform);
  }
  if (place.view != 0) pointer = builder.Emit(Op::QView, builder.Pointer(), {pointer, place.view});
  int64_t offset = 0;
  for (const Term& term : place.terms) {
    const int64_t start = place.offset - term.lead;
    const Instruction source = module.Def(term.source);
    Operands operands(source.operands().begin(), source.operands().end());
    operands[as::QStep::kBase] = builder.Offset(pointer, start - std::exchange(offset, start));
    operands[as::QStep::kIndex] = map(term.index);
    pointer = builder.Emit(source.op, builder.Pointer(), operands);
  }
  return builder.Offset(pointer, place.offset - offset);
}

size_t BodyStart(const std::vector<Instruction>& code, size_t label) {
  size_t start = label + 1;
  for (size_t at = start; at < code.size(); ++at) {
    const Op op = code[at].op;
    if (op == Op::Phi || op == Op::QVariable) {
      start = at + 1;
    } else if (op != Op::Line && op != Op::NoLine && op != Op::ExtInst) {
      break;
    }
  }
  return start;
}

void InsertPrologues(Module& module, const Prologues& prologues) {
  if (prologues.empty()) return;
  const std::vector<bool> is_entry_point = PlanSharedPrologue(module, prologues);
  if (module.Exhausted()) return;
  Builder builder(module);
  builder.Reserve();
  const auto insert = [&](Id owner) {
    if (const std::vector<Instruction>* prologue = prologues.Find(owner))
      builder.code.insert(builder.code.end(), prologue->begin(), prologue->end());
  };
  size_t copied = 0;
  for (const FunctionRange range : FunctionRanges(module)) {
    size_t label = range.begin;
    while (label < range.end && module.code[label].op != Op::Label) ++label;
    if (label == range.end) continue;
    const size_t start = BodyStart(module.code, label);
    builder.Copy(std::exchange(copied, start), start);
    const Id function = module.code[range.begin].result;
    if (is_entry_point[function]) insert(0);
    insert(function);
  }
  builder.Copy(copied, module.code.size());
  builder.Commit();
}

std::vector<bool> PlanSharedPrologue(Module& module, const Prologues& prologues) {
  std::vector<bool> marks(module.bound());
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) marks[as::EntryPoint(entry).entry_point()] = true;
  }
  if (const std::vector<Instruction>* shared = prologues.Find(0))
    module.CountGrowth(shared->size() * std::ranges::count(marks, true));
  return marks;
}

Instruction MoveInitializer(Module& module, const Instruction& variable, Id owner,
                            Prologues& prologues) {
  const Id initializer = VariableOp(variable).initializer;
  if (initializer == 0) return variable;
  prologues[owner].push_back(
      module.Make(Op::QStore, 0, 0, {variable.result, initializer, 0, 0}, variable.origin));
  return WithoutInitializer(module, variable);
}

Instruction WithoutInitializer(Module& module, const Instruction& variable) {
  module.RemoveAnnotations(variable.result, [](const Instruction& annotation) {
    return annotation.op == Op::Decorate &&
           as::Decorate(annotation).decoration() == Decoration::NonWritable;
  });
  return module.With(variable, VariableOp::kInitializer, 0);
}

void DropPromisesOfNoWrap(Module& module, Id value) {
  module.RemoveAnnotations(value, [](const Instruction& annotation) {
    const Decoration decoration = as::Decorate(annotation).decoration();
    return annotation.op == Op::Decorate &&
           (decoration == Decoration::NoSignedWrap || decoration == Decoration::NoUnsignedWrap);
  });
}

void RemoveUnused(Module& module, absl::FunctionRef<bool(Id)> may_go) {
  UseMarks(module).Sweep(module.code, 0, may_go);
}

}  // namespace qptr::ir
