#include "kernel/dialect.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernel/arithmetic.h"
#include "kernel/mangled.h"
#include "kernel/synchronization.h"
#include "kernel/unsupported.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// If one kernel asks for it, all get it: no kernel can count on a contraction.
bool ForbidsContraction(const Module& module) {
  return std::ranges::any_of(module.entry_points, [](const Instruction& mode) {
    return mode.op == Op::ExecutionMode &&
           as::ExecutionMode(mode).mode() == spv::ExecutionMode::ContractionOff;
  });
}

bool MayBeContracted(Op op) {
  return op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::VectorTimesScalar;
}

// Constants are translated as code is, and made constants again.
void TranslateConstants(Builder& builder) {
  Module& module = builder.module();
  const auto is_remainder = [](const Instruction& global) {
    const Op op = global.op == Op::SpecConstantOp ? as::SpecConstantOp(global).opcode() : Op::Nop;
    return op == Op::SRem || op == Op::SMod;
  };
  if (std::ranges::none_of(module.globals, is_remainder)) return;
  std::vector<Instruction> globals;
  // The builder adds constants to the globals meanwhile.
  for (size_t at = 0; at < module.globals.size(); ++at) {
    const as::SpecConstantOp global(module.globals[at]);
    if (!is_remainder(global)) {
      globals.push_back(global);
      continue;
    }
    builder.origin = global.origin;
    const Instruction plain =
        module.Make(global.opcode(), global.type, global.result, global.operands(1));
    if (!TranslateArithmetic(builder, plain)) builder.code.push_back(plain);
    for (const Instruction& step : std::exchange(builder.code, {})) {
      Operands operands = {Word(step.op)};
      operands.insert(operands.end(), step.operands().begin(), step.operands().end());
      globals.push_back(
          module.Make(Op::SpecConstantOp, step.type, step.result, operands, step.origin));
    }
  }
  module.globals = std::move(globals);
}

}  // namespace

Diagnostics TranslateDialect(Module& module) {
  Builder builder(module);
  Reporter reporter(module);
  TranslateConstants(builder);
  const bool forbids_contraction = ForbidsContraction(module);
  builder.Reserve();
  for (const Instruction& instruction : module.code) {
    if (module.Exhausted()) break;
    builder.origin = instruction.origin;
    if (forbids_contraction && MayBeContracted(instruction.op) &&
        !module.Has(instruction.result, Decoration::NoContraction))
      module.Decorate(instruction.result, Decoration::NoContraction);
    const Instruction plain =
        instruction.op == Op::FunctionCall ? Unmangled(builder, instruction) : instruction;
    if (!TranslateSynchronization(builder, plain, reporter) && !TranslateArithmetic(builder, plain))
      builder.code.push_back(plain);
  }
  builder.Commit();
  RefuseUnsupported(module, reporter);
  return reporter.Finish();
}

}  // namespace qptr::ir
