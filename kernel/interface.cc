#include "kernel/interface.h"

#include <algorithm>
#include <vector>

#include "kernel/arguments.h"
#include "kernel/built_ins.h"
#include "kernel/editing.h"
#include "kernel/preamble.h"
#include "kernel/program_scope.h"
#include "kernel/reach.h"
#include "kernel/workgroup_size.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/named_operands.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

// A kernel may find a pointer that another has left, into a buffer that its own code never names.
// Naming them all shows the analysis which buffers the kernel has.
void MentionBuffers(Builder& builder, const KernelParameters& arguments) {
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
  const auto none = [](const Instruction&) { return false; };
  RewriteFunctions(builder, start, none, none);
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

  HoistVariables(module);
  Builder builder(module);
  Shapes shapes(module);
  const KernelParameters parameters = FindKernelParameters(module);
  PlaceProgramScope(builder, shapes, reporter);
  SpecIds spec_ids(module);
  const WorkgroupSizes sizes(builder, target, spec_ids, reporter);
  TranslateBuiltIns(builder, shapes, parameters, sizes, spec_ids, reporter);
  BindArguments(builder, shapes, parameters, target, sizes, spec_ids, reporter);
  if (reporter.failed() || module.Exhausted()) return reporter.Finish();
  MentionBuffers(builder, parameters);
  MatchFunctionTypes(builder);
  DeclareShader(module, target, sizes);
  ForgetUndefined(module);
  return reporter.Finish();
}

}  // namespace qptr::ir
