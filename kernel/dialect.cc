#include "kernel/dialect.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernel/arithmetic.h"
#include "kernel/editing.h"
#include "kernel/mangled.h"
#include "kernel/synchronization.h"
#include "kernel/unsupported.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace {

// If one kernel asks for it, all get it: no kernel can count on a contraction.
bool ForbidsContraction(const Module& module) {
  return std::ranges::any_of(module.entry_points, [](const Instruction& mode) {
    return mode.op == Op::ExecutionMode &&
           as::ExecutionMode(mode).mode() == spv::ExecutionMode::ContractionOff;
  });
}

void MarkUncontracted(Module& module) {
  for (const uint32_t at :
       PositionsOf<Op::FAdd, Op::FSub, Op::FMul, Op::VectorTimesScalar>(module.code)) {
    const Id result = module.code[at].result;
    if (!module.Has(result, Decoration::NoContraction))
      module.Decorate(result, Decoration::NoContraction);
  }
}

bool MayBeTranslated(Op op) {
  return op == Op::FunctionCall || Synchronizes(op) || IsKernelArithmetic(op);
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
  if (ForbidsContraction(module)) MarkUncontracted(module);
  RewriteAt(
      builder, PositionsWhere<MayBeTranslated>(module.code), [&](const Instruction& instruction) {
        const Instruction plain =
            instruction.op == Op::FunctionCall ? Unmangled(builder, instruction) : instruction;
        return TranslateSynchronization(builder, plain, reporter) ||
               TranslateArithmetic(builder, plain);
      });
  RefuseUnsupported(module, reporter);
  return reporter.Finish();
}

}  // namespace qptr::ir
