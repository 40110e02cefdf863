#include "analyze/uniformity.h"

#include <algorithm>
#include <utility>

#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

bool Uniformity::IsSource(const Instruction& instruction, Id function) const {
  switch (instruction.op) {
    case Op::Function:
    case Op::FunctionParameter:
      return module_.Has(function, Decoration::LinkageAttributes);
    case Op::QLoad: {
      const Root* root = roots_.Find(places_.Base(as::QLoad(instruction).pointer()));
      // Another variable may write what an Aliased one reads.
      return root == nullptr || root->IsWritable() || !IsBufferClass(root->storage) ||
             root->storage == StorageClass::ShaderRecordBufferKHR ||
             module_.Has(root->id, Decoration::Aliased);
    }
    case Op::Undef:
      return true;
    case Op::Phi:
    case Op::FunctionCall:
      return false;
    default:
      return !IsDerivation(instruction.op) && EffectsOf(module_, instruction) != Effects{};
  }
}

void Uniformity::Solve() {
  is_divergent_.resize(module_.bound());
  std::vector<std::pair<Id, Id>> edges;
  std::vector<Id> pending;
  Id function = 0;  // Stands for its result.
  Id control = 0;   // Its first label stands for the way that an invocation takes through it.
  for (const Instruction& instruction : module_.code) {
    const Op op = instruction.op;
    if (op == Op::Function) {
      function = instruction.result;
      control = 0;
    }
    if (op == Op::Label && control == 0) edges.emplace_back(control = instruction.result, function);
    if (op == Op::BranchConditional || op == Op::Switch)
      edges.emplace_back(instruction[0], control);
    if (op == Op::ReturnValue) edges.emplace_back(as::ReturnValue(instruction).value(), function);
    if (op == Op::Phi) edges.emplace_back(control, instruction.result);
    if (instruction.type == 0) continue;
    if (IsSource(instruction, function)) pending.push_back(instruction.result);
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      const bool is_argument = op == Op::FunctionCall && operand != 0;
      edges.emplace_back(id,
                         is_argument ? calls_.Parameter(instruction, operand) : instruction.result);
    });
  }
  std::ranges::sort(edges);
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (is_divergent_[id]) continue;
    is_divergent_[id] = true;
    for (const auto& edge : std::ranges::equal_range(edges, id, {}, &std::pair<Id, Id>::first))
      pending.push_back(edge.second);
  }
}

bool Uniformity::IsUniform(Id value) {
  if (IsConstant(module_.Def(value).op)) return true;
  if (is_divergent_.empty()) Solve();
  return !is_divergent_[value];
}

bool IsInputsOwnIndex(const Module& module, const Term& term) {
  constexpr int kLongestWalk = 64;  // After it, the index is not taken on trust.
  Id pointer = term.source;
  for (int steps = 0; steps < kLongestWalk; ++steps) {
    const Instruction lowered = module.Def(pointer);
    if (lowered.op == Op::QVariable) return true;
    if (lowered.origin == 0 || lowered.origin >= module.input.size()) return false;
    const Instruction given = grammar::Decode(module.input, lowered.origin);
    if (steps == 0 && std::ranges::count(given.operands(), term.index) == 0) return false;
    // Who writes Generic need not know the rules of the class.
    const Instruction type = module.Def(given.type);
    if (type.op == Op::QDeclared && as::QDeclared(type).storage_class() == StorageClass::Generic)
      return false;
    switch (given.op) {
      case Op::UntypedAccessChainKHR:
      case Op::UntypedInBoundsAccessChainKHR:
        pointer = as::UntypedAccessChainKHR(given).base();
        break;
      case Op::AccessChain:
      case Op::InBoundsAccessChain:
      case Op::CopyObject:
      case Op::QIndex:
      case Op::QOffset:
        pointer = as::PointerUse(given).pointer();
        break;
      default:
        return false;
    }
  }
  return false;
}

}  // namespace qptr::ir
