#include "kernel/reach.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

void CheckEntryPoints(const Module& module, Reporter& reporter) {
  bool has_kernel = false;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    has_kernel = true;
    if (as::EntryPoint(entry).execution_model() != spv::ExecutionModel::Kernel)
      reporter.Error(Problem::kMalformed, entry, "an entry point of a Kernel module is no kernel");
  }
  if (has_kernel) return;
  reporter.Error(Problem::kInexpressible, {},
                 "the module has no kernel, and Vulkan has no libraries",
                 "mark a function as `kernel` or [[clang::device_kernel]], or link the module with "
                 "one that has a kernel");
}

void DropDescriptions(Module& module) {
  const auto describes = [&](Id set) {
    return SetOf(module, set) == ExtSet::kDebugInfo || SetOf(module, set) == ExtSet::kNonSemantic;
  };
  if (std::ranges::none_of(module.imports, describes, &Instruction::result)) return;
  for (std::vector<Instruction>* section : {&module.globals, &module.code}) {
    std::erase_if(*section, [&](const Instruction& at) {
      return (at.op == Op::ExtInst || at.op == Op::ExtInstWithForwardRefsKHR) &&
             describes(as::ExtInst(at).set());
    });
  }
  std::erase_if(module.imports,
                [&](const Instruction& import) { return describes(import.result); });
}

// LLVM lists them in a variable, of which its back end puts a copy in each function. Gives the
// lists, and leaves the variables empty.
std::vector<Id> TakeConstructors(Module& module) {
  absl::flat_hash_set<Id> variables;
  for (const Instruction& name : module.names) {
    if (name.op == Op::Name && as::Name(name).name() == "llvm.global_ctors")
      variables.insert(as::Name(name).target());
  }
  if (variables.empty()) return {};
  std::vector<Id> lists;
  for (std::vector<Instruction>* section : {&module.globals, &module.code}) {
    for (Instruction& variable : *section) {
      if (variable.op != Op::QVariable || !variables.contains(variable.result)) continue;
      lists.push_back(VariableOp(variable).initializer);
      variable = module.With(variable, as::QVariable::kInitializer, 0);
    }
  }
  return lists;
}

// What the kernels name, and what stays whether or not they do.
std::vector<Id> FindStarts(const Module& module, const std::vector<FunctionRange>& ranges) {
  std::vector<Id> starts;
  const auto reach = [&](size_t, Id id) { starts.push_back(id); };
  for (const Instruction& entry : module.entry_points) {
    // A variable that is only listed is not used.
    entry.op == Op::EntryPoint ? reach(0, as::EntryPoint(entry).entry_point())
                               : ForEachId(module, entry, reach);
  }
  for (const Instruction& global : module.globals) {
    if (IsType(global.op) || module.Has(global.result, Decoration::SpecId)) reach(0, global.result);
  }
  for (const Instruction& annotation : module.annotations()) {
    if (annotation.op != Op::DecorateId) continue;
    for (const Id id : as::DecorateId(annotation).parameters()) reach(0, id);
  }
  uint32_t outside = 0;
  for (const FunctionRange range : ranges) {
    for (; outside < range.begin; ++outside) ForEachId(module, module.code[outside], reach);
    outside = range.end;
  }
  for (; outside < module.code.size(); ++outside) ForEachId(module, module.code[outside], reach);
  return starts;
}

// Each function and global is visited once.
std::vector<bool> MarkReached(const Module& module, const std::vector<FunctionRange>& ranges,
                              const std::vector<Id>& starts) {
  IdMap<FunctionRange> functions;
  for (const FunctionRange range : ranges) functions[module.code[range.begin].result] = range;
  std::vector<bool> is_global(module.bound()), is_reached(module.bound());
  for (const Instruction& global : module.globals) is_global[global.result] = true;

  std::vector<Id> pending;
  const auto reach = [&](size_t, Id id) {
    if (is_reached[id] || !(is_global[id] || functions.contains(id))) return;
    is_reached[id] = true;
    pending.push_back(id);
  };
  for (const Id start : starts) reach(0, start);

  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    const FunctionRange range = functions.ValueOr(id);
    if (range.end == 0) ForEachId(module, module.Def(id), reach);
    for (uint32_t at = range.begin; at < range.end; ++at) ForEachId(module, module.code[at], reach);
  }
  return is_reached;
}

// Nothing runs a constructor, so no kernel may depend on one.
void RefuseConstructed(const Module& module, const std::vector<bool>& by_kernels,
                       const std::vector<bool>& by_constructors, Reporter& reporter) {
  for (const Instruction& global : module.globals) {
    if (global.op != Op::QVariable || !by_kernels[global.result] ||
        !by_constructors[global.result] ||
        VariableOp(global).storage != StorageClass::CrossWorkgroup ||
        module.Has(global.result, Decoration::Constant))
      continue;
    reporter.Error(
        Problem::kInexpressible, global,
        "a global constructor may set " + reporter.Name(global.result) + ", and Vulkan runs none",
        "give it a constant initializer, as `constinit` does, or set it in a kernel");
  }
}

}  // namespace

Diagnostics DropUnreached(Module& module) {
  Reporter reporter(module);
  CheckEntryPoints(module, reporter);
  if (reporter.failed()) return reporter.Finish();
  // Later, what describes the module is qptr's own.
  if (module.HasPhysicalPointers()) DropDescriptions(module);

  const std::vector<Id> constructors = TakeConstructors(module);
  const std::vector<FunctionRange> ranges = FunctionRanges(module);
  const std::vector<bool> is_reached = MarkReached(module, ranges, FindStarts(module, ranges));
  if (!constructors.empty())
    RefuseConstructed(module, is_reached, MarkReached(module, ranges, constructors), reporter);
  if (reporter.failed()) return reporter.Finish();
  std::erase_if(module.globals, [&](const Instruction& global) {
    return global.result != 0 && !is_reached[global.result];
  });
  bool is_dropping = false;
  size_t kept = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) is_dropping = !is_reached[instruction.result];
    const bool stays = !is_dropping;
    if (instruction.op == Op::FunctionEnd) is_dropping = false;
    if (stays) module.code[kept++] = instruction;
  }
  module.code.resize(kept);
  ForgetUndefined(module);
  return {};
}

}  // namespace qptr::ir
