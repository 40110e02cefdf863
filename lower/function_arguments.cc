#include "lower/function_arguments.h"

#include <algorithm>
#include <cstddef>

#include "qptr/builder.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

void PassFunctionsByAddress(Module& module) {
  if (!module.Has(Capability::FunctionPointersINTEL)) return;
  Builder builder(module);
  for (Instruction& call : module.code) {
    if (call.op != Op::FunctionCall && call.op != Op::FunctionPointerCallINTEL) continue;
    const auto is_function = [&](Id id) { return module.Def(id).op == Op::Function; };
    if (std::ranges::none_of(call.operands(as::FunctionCall::kArguments), is_function)) continue;
    Operands operands(call.operands().begin(), call.operands().end());
    for (size_t at = as::FunctionCall::kArguments; at < operands.size(); ++at) {
      if (!is_function(operands[at])) continue;
      const Id signature = as::Function(module.Def(operands[at])).function_type();
      const Id type =
          builder.Global(Op::TypePointer, 0, {Word(StorageClass::CodeSectionINTEL), signature});
      operands[at] = builder.Global(Op::ConstantFunctionPointerINTEL, type, {operands[at]});
    }
    call = module.Make(call.op, call.type, call.result, operands, call.origin);
  }
}

}  // namespace qptr::ir
