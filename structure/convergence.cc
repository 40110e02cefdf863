#include "structure/convergence.h"

#include <algorithm>
#include <span>

#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir::structure {
namespace {

// The bounds of functions, and the instructions that may converge for all that their opcode says.
bool IsCandidate(Op op) {
  return op == Op::Function || op == Op::FunctionEnd ||
         (EffectsOf(op).convergent && !IsTerminator(op));
}

// Leaves out what a call's function needs. The start of an import stands for its unknown code.
Convergence OwnNeed(const Module& module, uint32_t at) {
  const Instruction& instruction = module.code[at];
  const Op op = instruction.op;
  if (op == Op::FunctionCall) return Convergence::kNone;
  if (op == Op::Function) {
    const auto rest = std::span(module.code).subspan(at);
    const auto next =
        std::ranges::find_if(rest, IsOneOf<Op::Label, Op::FunctionEnd>, &Instruction::op);
    return next != rest.end() && next->op == Op::Label ? Convergence::kNone
                                                       : Convergence::kSubgroup;
  }
  if (op == Op::ControlBarrier) {
    const auto scope = ConstantValue(module, as::ControlBarrier(instruction).execution());
    return scope == Word(spv::Scope::Subgroup) ? Convergence::kSubgroup : Convergence::kBarrier;
  }
  const Effects effects = EffectsOf(module, instruction);
  if (!effects.convergent) return Convergence::kNone;
  const bool is_unknown = effects.controls;
  const bool takes_derivatives =
      op == Op::ExtInst || ClassOf(op) == OpClass::kImage || ClassOf(op) == OpClass::kDerivative;
  return is_unknown || takes_derivatives ? Convergence::kQuad : Convergence::kSubgroup;
}

// Calls `visit(uint32_t at, Id function)` for each candidate that is in a function.
template <typename Visit>
void ForEachInFunction(const Module& module, const Positions& candidates, Visit visit) {
  Id function = 0;
  for (const uint32_t at : candidates) {
    const Instruction& instruction = module.code[at];
    if (instruction.op == Op::Function) function = instruction.result;
    if (instruction.op == Op::FunctionEnd) function = 0;
    if (function != 0) visit(at, function);
  }
}

// By function: the most that it needs, or any that it calls.
IdMap<Convergence> FindNeeds(const Module& module, const Positions& candidates) {
  IdMap<Convergence> needs;
  std::vector<Id> risen;
  const auto raise = [&](Id function, Convergence need) {
    if (needs.ValueOr(function) >= need) return;
    needs[function] = need;
    risen.push_back(function);
  };
  ForEachInFunction(module, candidates,
                    [&](uint32_t at, Id function) { raise(function, OwnNeed(module, at)); });
  if (risen.empty()) return needs;
  IdMap<std::vector<Id>> callers;
  ForEachInFunction(module, candidates, [&](uint32_t at, Id function) {
    const as::FunctionCall call(module.code[at]);
    if (call.op == Op::FunctionCall) callers[call.function()].push_back(function);
  });
  // A function rises three times at most.
  while (!risen.empty()) {
    const Id callee = risen.back();
    risen.pop_back();
    for (const Id caller : callers[callee]) raise(caller, needs[callee]);
  }
  return needs;
}

}  // namespace

ConvergenceTable::ConvergenceTable(const Module& module) {
  const Positions candidates = PositionsWhere<IsCandidate>(module.code);
  const IdMap<Convergence> needs = FindNeeds(module, candidates);
  if (needs.empty()) return;
  for (const uint32_t at : candidates) {
    const as::FunctionCall call(module.code[at]);
    const Convergence need =
        call.op == Op::FunctionCall ? needs.ValueOr(call.function()) : OwnNeed(module, at);
    if (need != Convergence::kNone) sites_.push_back({at, need});
  }
}

Convergence ConvergenceTable::Search(uint32_t begin, uint32_t end) const {
  Convergence most = Convergence::kNone;
  for (auto site = std::ranges::lower_bound(sites_, begin, {}, &Site::at);
       site != sites_.end() && site->at < end; ++site) {
    most = std::max(most, site->need);
  }
  return most;
}

}  // namespace qptr::ir::structure
