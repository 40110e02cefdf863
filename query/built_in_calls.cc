#include "query/built_in_calls.h"

#include "kernel/library_imports.h"
#include "kernel/mangled.h"
#include "qptr/builder.h"

namespace qptr::query {

void ReplaceBuiltInCalls(ir::Module& lowered) {
  if (!lowered.HasPhysicalPointers()) return;
  ir::library::MendUntranslatedCalls(lowered);
  ir::Builder builder(lowered);
  for (ir::Instruction at : lowered.code) {
    builder.origin = at.origin;
    if (at.op == ir::Op::FunctionCall) at = ir::UnmangledQuery(lowered, at);
    if (at.op == ir::Op::FunctionCall) at = ir::Unmangled(builder, at);
    builder.code.push_back(at);
  }
  builder.Commit();
}

}  // namespace qptr::query
