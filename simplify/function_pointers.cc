#include "simplify/function_pointers.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/call_targets.h"
#include "simplify/callers.h"
#include "simplify/indirect_calls.h"
#include "simplify/reflow.h"

namespace qptr::ir {
namespace {

bool IsAddress(const Instruction& global) { return global.op == Op::ConstantFunctionPointerINTEL; }
bool IsIndirectCall(const Instruction& call) { return call.op == Op::FunctionPointerCallINTEL; }

// Lowering took a function with no direct call for an interface, whose pointers keep their types.
void AcceptAnyPointers(Module& module, const CallGraph& calls, const Instruction& constant,
                       Reporter& reporter) {
  const Id function = FunctionOf(constant);
  if (module.Def(function).op != Op::Function || !IsPointer(module, constant.result))
    return reporter.Error(Problem::kMalformed, constant, "this is not a pointer to a function");
  if (module.HasFlatPointers()) return;  // Only kernels declare theirs, and need to.
  const Words parameters = calls.Find(function).parameters;
  std::vector<Id> values(parameters.begin(), parameters.end());
  values.push_back(function);
  if (IsLinked(module, function) &&
      std::ranges::any_of(values, [&](Id value) { return DeclaredType(module, value) != 0; })) {
    return reporter.Error(
        Problem::kInexpressible, constant,
        absl::StrCat("the address of ", reporter.Name(function),
                     " is taken, but it is linked and so its pointers must keep their types"),
        "take the address of a function that calls it");
  }
  for (const Id value : values) Undeclare(module, value);
  Undeclare(module, constant.result);
}

// By function. They are small, aligned and not null.
absl::flat_hash_map<Id, uint32_t> NumberFunctions(const Module& module) {
  constexpr uint32_t kSpacing = 16;
  absl::flat_hash_map<Id, uint32_t> addresses;
  for (const Instruction& global : module.globals) {
    if (IsAddress(global))
      addresses.try_emplace(FunctionOf(global), kSpacing * (addresses.size() + 1));
  }
  return addresses;
}

void ReplaceAddresses(Module& module, const absl::flat_hash_map<Id, uint32_t>& addresses) {
  const Id word = Builder(module).Uint();
  std::vector<Instruction> globals;
  for (Instruction global : module.globals) {
    if (IsAddress(global)) {
      const Id number = module.NewId();
      globals.push_back(
          module.Make(Op::Constant, word, number, {addresses.at(FunctionOf(global))}));
      global = module.Make(Op::QFromAddress, global.type, global.result, {number}, global.origin);
    }
    globals.push_back(global);
  }
  module.globals = std::move(globals);
}

void DropExtension(Module& module) {
  std::erase(module.capabilities, Capability::FunctionPointersINTEL);
  std::erase(module.capabilities, Capability::IndirectReferencesINTEL);
  std::erase(module.extensions, "SPV_INTEL_function_pointers");
  for (const Instruction& function : module.code) {
    if (function.op != Op::Function) continue;
    module.RemoveAnnotations(function.result, [](const Instruction& annotation) {
      return annotation.op == Op::Decorate &&
             as::Decorate(annotation).decoration() == Decoration::ReferencedIndirectlyINTEL;
    });
  }
}

}  // namespace

Diagnostics RemoveFunctionPointers(Module& module, absl::FunctionRef<void(Module&)> prepare) {
  if (std::ranges::none_of(module.globals, IsAddress) &&
      std::ranges::none_of(module.code, IsIndirectCall)) {
    return {};
  }
  Reporter reporter(module);
  const CallGraph calls(module);
  for (const Instruction& global : module.globals) {
    if (IsAddress(global)) AcceptAnyPointers(module, calls, global, reporter);
  }
  for (const Instruction& call : module.code) {
    if (IsIndirectCall(call) && !IsPointer(module, CalleeOf(module, call)))
      reporter.Error(Problem::kMalformed, call, "what is called is not a pointer");
  }
  if (reporter.failed()) return reporter.Finish();

  const absl::flat_hash_map<Id, uint32_t> addresses = NumberFunctions(module);
  const std::vector<Id> roots = RootFunctions(module);
  MakeCallsDirect(module, FindCallTargets(module, prepare),
                  [&](Id function) { return addresses.at(function); });
  if (module.Exhausted()) return reporter.Finish();
  ReplaceAddresses(module, addresses);
  KeepReachedFunctions(module, roots);
  DropExtension(module);
  return {};
}

}  // namespace qptr::ir
