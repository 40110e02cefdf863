#include "analyze/program_flow.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"

namespace qptr::ir {

int64_t DefaultDataflowSteps(const Module& module) {
  constexpr int64_t kFreeSteps = 1 << 22, kStepsPerInstruction = 512;
  return kFreeSteps +
         kStepsPerInstruction * static_cast<int64_t>(module.globals.size() + module.code.size());
}

ProgramFlow::ProgramFlow(const Module& module, Naming naming) : module_(module) {
  const std::vector<FunctionRange> ranges = FunctionRanges(module);
  functions_.reserve(ranges.size());
  roles_.Reserve(module.bound(), ranges.size());
  for (const FunctionRange range : ranges) {
    FunctionView function(module, range);
    // Other modules may then hand this one their functions, and call those that it points to.
    has_unknown_pointees_ |=
        function.size() == 0 || module.Has(IdOf(function), Decoration::LinkageAttributes);
    if (function.size() == 0) continue;
    roles_[IdOf(function)].number = functions_.size();
    functions_.push_back(std::move(function));
  }
  FindRoles(naming);
}

void ProgramFlow::FindRoles(Naming naming) {
  const auto may_matter = [&](const Instruction& user) {
    return naming == kAnythingNamesFunctions ||
           IsOneOf<Op::EntryPoint, Op::ConstantFunctionPointerINTEL, Op::QVariable,
                   Op::FunctionCall, Op::FunctionPointerCallINTEL>(user.op);
  };
  size_t indirect_calls = 0;
  for (const auto* section : {&module_.entry_points, &module_.globals, &module_.code}) {
    for (const uint32_t at : Positions(*section, may_matter)) {
      const Instruction& user = (*section)[at];
      if (user.op == Op::FunctionPointerCallINTEL) ++indirect_calls;
      if (user.op == Op::QVariable && VariableOp(user).storage != StorageClass::Input)
        has_unknown_pointees_ |= module_.Has(user.result, Decoration::LinkageAttributes);
      ForEachId(module_, user, [&](size_t operand, Id id) {
        Role* role = roles_.Find(id);
        if (role == nullptr || IsDebugInfo(module_, user)) return;
        if (user.op == Op::FunctionCall && operand == as::FunctionCall::kFunction) {
          role->is_called = true;
        } else if (section == &module_.entry_points) {
          role->is_open = role->is_entry_point = true;
        } else {
          role->is_open |= user.op != Op::ConstantFunctionPointerINTEL;
          if (!std::exchange(role->is_pointed_to, true)) pointed_to_.push_back(id);
        }
      });
    }
  }
  // Past this, the pairs of a call and a callee would cost more than the rest of the module.
  constexpr size_t kFreePairs = 1 << 12;
  const bool are_too_many = indirect_calls * pointed_to_.size() > kFreePairs + module_.code.size();
  has_unknown_pointees_ |= are_too_many;
  if (are_too_many) pointed_to_.clear();
  for (const FunctionView& function : functions_) {
    Role& role = roles_[IdOf(function)];
    role.is_open |= module_.Has(IdOf(function), Decoration::LinkageAttributes) ||
                    (role.is_pointed_to && has_unknown_pointees_) ||
                    (!role.is_called && !(role.is_pointed_to && indirect_calls != 0));
  }
}

const FunctionView* ProgramFlow::Find(Id function) const {
  const Role* role = roles_.Find(function);
  return role != nullptr ? &functions_[role->number] : nullptr;
}

FlowSite ProgramFlow::SiteOf(uint32_t position) const {
  const auto function = std::ranges::partition_point(
      functions_, [&](const FunctionView& view) { return view.range().end <= position; });
  if (function == functions_.end() || position < function->range().begin) return {};
  const auto later = std::views::iota(Node{1}, function->size());
  const auto next = std::ranges::partition_point(
      later, [&](Node block) { return function->block(block).begin <= position; });
  return {&*function, static_cast<Node>(next - later.begin())};
}

ProgramFlow::Callees ProgramFlow::CalleesOf(const Instruction& call) const {
  const Instruction named = call.op == Op::FunctionCall ? call : module_.Def(call[0]);
  if (call.op != Op::FunctionCall && named.op != Op::ConstantFunctionPointerINTEL)
    return {pointed_to_, has_unknown_pointees_ || pointed_to_.empty()};
  if (Find(named[0]) == nullptr) return {.may_be_unknown = true};
  return {named.operands().first(1)};
}

}  // namespace qptr::ir
