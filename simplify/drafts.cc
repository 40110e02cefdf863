#include "simplify/drafts.h"

#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/function_builder.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

void CloseKernels(Module& draft) {
  for (Id id = 1; id < draft.bound(); ++id) {
    draft.RemoveAnnotations(id, [](const Instruction& annotation) {
      return annotation.op == Op::QDeclare ||
             (annotation.op == Op::Decorate &&
              as::Decorate(annotation).decoration() == Decoration::LinkageAttributes);
    });
  }
  for (Instruction& global : draft.globals) {
    if (global.op != Op::QVariable) continue;
    const StorageClass storage = VariableOp(global).storage;
    if (storage == StorageClass::CrossWorkgroup || storage == StorageClass::UniformConstant)
      global = draft.With(global, VariableOp::kStorage, Word(StorageClass::Private));
  }
}

Id JoinEntryPoints(Module& draft) {
  const CallGraph calls(draft);
  Builder builder(draft);
  builder.code = draft.code;
  FunctionBuilder host(builder, "host", 0);
  for (const Instruction& entry : draft.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    const Id function = as::EntryPoint(entry).entry_point();
    Operands operands = {function};
    for (const Id parameter : calls.Find(function).parameters)
      operands.push_back(host.Parameter(draft.TypeOf(parameter)));
    builder.Emit(Op::FunctionCall, draft.TypeOf(function), operands);
  }
  host.Return();
  const Id entry = host.Finish();
  builder.Commit();
  if (draft.HasFlatPointers()) draft.Decorate(entry, Decoration::LinkageAttributes);
  draft.entry_points = {
      draft.Make(Op::EntryPoint, 0, 0, {Word(spv::ExecutionModel::GLCompute), entry, 0})};
  return entry;
}

}  // namespace qptr::ir
