#include "kernel/interface.h"

#include <algorithm>
#include <vector>

#include "kernel/arguments.h"
#include "kernel/built_ins.h"
#include "kernel/editing.h"
#include "kernel/preamble.h"
#include "kernel/program_scope.h"
#include "kernel/reach.h"
#include "kernel/synchronization.h"
#include "kernel/workgroup_size.h"
#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/dead_code.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// OpenCL's barriers and fences cover all global memory, and Vulkan's only what is coherent.
void MakeCoherent(Module& module) {
  if (std::ranges::none_of(module.code,
                           [&](const Instruction& at) { return OrdersBuffers(module, at); }))
    return;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable && VariableOp(global).storage == StorageClass::StorageBuffer &&
        !module.Has(global.result, Decoration::NonWritable) &&
        !module.Has(global.result, Decoration::Coherent)) {
      module.Decorate(global.result, Decoration::Coherent);
    }
  }
  if (!module.MayHaveAddresses()) return;
  for (Instruction& access : module.code) {
    if (access.op != Op::QLoad && access.op != Op::QStore) continue;
    const size_t flags =
        access.op == Op::QLoad ? as::QLoad::kAccessFlags : as::QStore::kAccessFlags;
    access = module.With(access, flags, access[flags] | kCoherentAccess);
  }
}

// A kernel may find a pointer that another has left, into a buffer that its own code never names.
// Naming them all shows the analysis which buffers the kernel has.
void MentionBuffers(Builder& builder, const IdMap<std::vector<Id>>& arguments) {
  const Module& module = builder.module();
  if (arguments.values().size() < 2) return;
  std::vector<Id> program_scope;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable && (VariableOp(global).flags & kProgramScopeVariable) != 0)
      program_scope.push_back(global.result);
  }
  const auto mention = [&](Id buffer) {
    builder.Emit(Op::QOffset, builder.Pointer(), {buffer, 0, 0});
  };
  const auto start = [&](Id function) {
    if (!arguments.contains(function)) return;
    for (const Id argument : *arguments.Find(function)) {
      if (module.Has(argument, Decoration::Binding)) mention(argument);
    }
    std::ranges::for_each(program_scope, mention);
  };
  RewriteFunctions(builder, start, [&](const Instruction& at) { builder.code.push_back(at); });
}

// By kernel.
IdMap<std::vector<Id>> FindParameters(const Module& module) {
  const std::vector<bool> is_kernel = MarkKernels(module);
  const CallGraph calls(module);
  IdMap<std::vector<Id>> parameters;
  for (const Function& function : calls.functions()) {
    if (is_kernel[function.id])
      parameters[function.id].assign(function.parameters.begin(), function.parameters.end());
  }
  return parameters;
}

}  // namespace

Diagnostics BuildInterface(Module& module, const Target& target) {
  Reporter reporter(module);
  if (target.arguments == Arguments::kAddresses && module.model.pointer_size != 8) {
    reporter.Error(Problem::kInexpressible, {},
                   "a Physical32 module's pointers cannot hold device addresses",
                   "compile for spirv64, or use --arguments=bindings");
    return reporter.Finish();
  }
  // Earlier passes leave imports and format strings behind.
  if (Diagnostics faults = DropUnreached(module); !faults.empty()) return faults;

  Builder builder(module);
  PlaceProgramScope(builder, reporter);
  SpecIds spec_ids(module);
  const WorkgroupSizes sizes(builder, target, spec_ids, reporter);
  TranslateBuiltIns(builder, sizes, spec_ids, reporter);
  const IdMap<std::vector<Id>> parameters = FindParameters(module);
  BindArguments(builder, target, sizes, spec_ids, reporter);
  if (reporter.failed() || module.Exhausted()) return reporter.Finish();
  MentionBuffers(builder, parameters);
  MatchFunctionTypes(builder);
  DeclareShader(module, target, sizes);
  MakeCoherent(module);
  ForgetUndefined(module);
  return reporter.Finish();
}

}  // namespace qptr::ir
