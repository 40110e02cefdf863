#include "structure/convergence.h"

#include <algorithm>
#include <vector>

#include "qptr/call_graph.h"
#include "qptr/effects.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir::structure {

ConvergenceTable::ConvergenceTable(const Module& module) : module_(module) {
  IdMap<std::vector<Id>> callers;
  std::vector<Id> risen;
  for (const FunctionRange range : FunctionRanges(module)) {
    const auto code = std::span(module.code).subspan(range.begin, range.end - range.begin);
    const Id function = code.front().result;
    const bool is_import = std::ranges::find(code, Op::Label, &Instruction::op) == code.end();
    const Convergence own = is_import ? Convergence::kSubgroup : Of(code);
    functions_[function] = own;
    risen.push_back(function);
    for (const Instruction& call : code) {
      if (call.op == Op::FunctionCall)
        callers[as::FunctionCall(call).function()].push_back(function);
    }
  }
  // A function rises three times at most.
  while (!risen.empty()) {
    const Id callee = risen.back();
    risen.pop_back();
    const Convergence need = functions_[callee];
    for (const Id caller : callers[callee]) {
      if (functions_[caller] >= need) continue;
      functions_[caller] = need;
      risen.push_back(caller);
    }
  }
}

Convergence ConvergenceTable::Of(std::span<const Instruction> code) const {
  Convergence most = Convergence::kNone;
  for (const Instruction& instruction : code) most = std::max(most, Of(instruction));
  return most;
}

Convergence ConvergenceTable::Of(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (op == Op::FunctionCall) return functions_.ValueOr(as::FunctionCall(instruction).function());
  if (op == Op::ControlBarrier) {
    const auto scope = ConstantValue(module_, as::ControlBarrier(instruction).execution());
    return scope == Word(spv::Scope::Subgroup) ? Convergence::kSubgroup : Convergence::kBarrier;
  }
  const Effects effects = EffectsOf(module_, instruction);
  if (!effects.convergent || IsTerminator(op)) return Convergence::kNone;
  const bool is_unknown = effects.controls;
  const bool takes_derivatives =
      op == Op::ExtInst || ClassOf(op) == OpClass::kImage || ClassOf(op) == OpClass::kDerivative;
  return is_unknown || takes_derivatives ? Convergence::kQuad : Convergence::kSubgroup;
}

}  // namespace qptr::ir::structure
