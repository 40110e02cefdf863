#include "qptr/draft.h"

namespace qptr::ir {

Module DraftOf(const Module& module) {
  Module draft;
  draft.version = module.version;
  draft.model = module.model;
  draft.limits = module.limits;
  draft.provenance_model = module.provenance_model;
  draft.pointer_semantics = module.pointer_semantics;
  draft.output_kind = module.output_kind;
  draft.capabilities = module.capabilities;
  draft.spare_capabilities = module.spare_capabilities;
  draft.extensions = module.extensions;
  draft.imports = module.imports;
  draft.addressing = module.addressing;
  draft.memory_model = module.memory_model;
  draft.entry_points = module.entry_points;
  draft.strings = module.strings;
  draft.names = module.names;
  draft.globals = module.globals;
  draft.code = module.code;
  draft.GrowBound(module.bound());
  for (Id id = 1; id < module.bound(); ++id) draft.Define(module.Def(id));
  for (const Instruction& annotation : module.annotations()) {
    if (annotation.op != Op::Nop) draft.Annotate(annotation);
  }
  draft.MarkInputSize();
  return draft;
}

}  // namespace qptr::ir
