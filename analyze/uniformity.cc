#include "analyze/uniformity.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "analyze/dataflow_sparse.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

struct DivergenceAnalysis {
  struct Fact {
    bool operator==(const Fact&) const = default;
    Fact Join(const Fact& other) const { return {is_divergent || other.is_divergent}; }
    bool is_divergent = false;
  };

  static Fact Top(Id /*type*/) { return {true}; }

  Fact Transfer(const Instruction& instruction, const FactReader<Fact>& of) const {
    if (of.site.function == nullptr) return {};
    Fact fact{is_source(instruction, *of.site.function)};
    ForEachId(program.module(), instruction, [&](size_t, Id id) { fact = fact.Join(of(id)); });
    return fact;
  }

  // All invocations of a kernel get the same arguments, and what nothing names never runs.
  Fact Outside(Id value) const {
    const FunctionView* function = program.SiteOf(flow.PositionOf(value)).function;
    if (function == nullptr || flow.Def(value).op != Op::FunctionParameter) return {true};
    return {program.IsPointedTo(program.IdOf(*function)) || is_source(flow.Def(value), *function)};
  }

  const ProgramFlow& program;
  const ValueFlow& flow;
  absl::FunctionRef<bool(const Instruction&, const FunctionView&)> is_source;
};

// The first label stands for the way that an invocation takes through the function.
void AddControl(const FunctionView& function, ValueFlow& flow) {
  const Id control = function.block(0).label;
  flow.Add({control, flow.program().IdOf(function), {&function}});
  for (Node block = 0; block < function.size(); ++block) {
    const FlowSite site{&function, block};
    for (const Instruction& instruction : function.code(block)) {
      const Op op = instruction.op;
      if (op == Op::BranchConditional || op == Op::Switch)
        flow.Add({instruction[0], control, site});
      if (op == Op::Phi) flow.Add({control, instruction.result, site});
      if (op == Op::FunctionPointerCallINTEL) flow.Add({instruction[0], instruction.result, site});
    }
  }
}

}  // namespace

bool Uniformity::IsSource(const Instruction& instruction, Id function) const {
  switch (instruction.op) {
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
    default:
      return !IsDerivation(instruction.op) && EffectsOf(module_, instruction) != Effects{};
  }
}

void Uniformity::Solve() {
  const ProgramFlow program(module_);
  // A store under a divergent branch is a phi that `AddControl` would not see.
  ValueFlow flow(program, ValueFlow::kLeaveLocals);
  for (const Function& function : calls_.functions()) {
    if (const FunctionView* body = program.Find(function.id)) AddControl(*body, flow);
  }
  const auto is_source = [&](const Instruction& instruction, const FunctionView& function) {
    return IsSource(instruction, program.IdOf(function));
  };
  const auto facts =
      SolveSparse<FlowDirection::kForward>(flow, DivergenceAnalysis{program, flow, is_source});
  is_divergent_.resize(module_.bound());
  for (Id id = 0; id < module_.bound(); ++id) is_divergent_[id] = facts[id].is_divergent;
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
