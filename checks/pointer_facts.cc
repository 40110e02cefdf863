#include "checks/pointer_facts.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "analyze/layouts.h"
#include "qptr/builder.h"
#include "qptr/draft.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/drafts.h"

namespace qptr::ir::checks {

PointerFacts::PointerFacts(Module& module, const Target& target, const Allocations& allocations,
                           absl::FunctionRef<void(Module&)> prepare)
    : allocations_(allocations) {
  Module draft = DraftOf(module);
  draft.output_kind = OutputKind::kShader;
  draft.provenance_model = {};  // What traps must not depend on the model.
  MakeVariables(draft);
  if (draft.HasFlatPointers()) {
    CloseKernels(draft);
    if (target.arguments == Arguments::kAddresses)
      draft.Require(Capability::PhysicalStorageBufferAddresses);
  }
  AddProbes(draft, JoinEntryPoints(draft));
  if (!draft.Exhausted()) prepare(draft);
  if (!draft.Exhausted()) {
    const Pointers pointers(draft);
    provenance_.emplace(draft, pointers.calls, pointers.roots);
  }
  if (!provenance_ || !provenance_->is_solved()) {
    module.CountGrowth(module.GrowthLimit() + 1);
    return;
  }
  for (const Id root : provenance_->crowd()) crowd_.push_back({root, Offsets::MultiplesOf(1)});
  FindExposed(module);
  of_crowd_ = Summarize(crowd_);
}

const Origins& PointerFacts::Of(Id pointer) const {
  return provenance_ ? provenance_->Of(probes_.ValueOr(pointer, pointer)) : nothing_;
}

// Of the kernels' arguments, and of the arrays of run-time length.
void PointerFacts::MakeVariables(Module& draft) const {
  std::erase_if(draft.code, [&](const Instruction& start) {
    const Allocation* allocation = allocations_.Find(start.result);
    if (allocation == nullptr || start.op == Op::QVariable || start.op == Op::QHeapBuffer)
      return false;
    const StorageClass storage =
        allocation->is_on_stack ? StorageClass::Private : allocation->storage;
    draft.globals.push_back(draft.Make(Op::QVariable, start.type, start.result,
                                       {Word(storage), kUnsizedVariable, INT32_MAX, 0, 0}));
    return true;
  });
}

// A parameter that is copied flows, and so has its arguments' targets. Constants are copied in
// `host`, since they lose their ids.
void PointerFacts::AddProbes(Module& draft, Id host) {
  Builder builder(draft);
  const auto copy = [&](Id pointer) {
    return builder.Emit(Op::CopyObject, builder.Pointer(), {pointer});
  };
  const std::vector<Instruction> globals = draft.globals;
  std::vector<Id> parameters;
  Id function = 0;
  for (const Instruction& instruction : draft.code) {
    if (instruction.op == Op::Function) {
      function = instruction.result;
      parameters.clear();
    }
    if (instruction.op == Op::FunctionParameter && IsPointer(draft, instruction.result))
      parameters.push_back(instruction.result);
    if (StartsBlockEnd(instruction.op)) {
      for (const Id parameter : std::exchange(parameters, {})) copy(parameter);
      for (size_t at = 0; function == host && at < globals.size(); ++at) {
        if (globals[at].op != Op::QVariable && IsPointer(draft, globals[at].result))
          probes_[globals[at].result] = copy(globals[at].result);
      }
    }
    builder.code.push_back(instruction);
  }
  builder.Commit();
}

void PointerFacts::FindExposed(const Module& module) {
  bool has_crowd = false;
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& conversion : *section) {
      if (conversion.op != Op::QToAddress) continue;
      const Id pointer = as::QToAddress(conversion).pointer();
      if (Of(pointer).Has(Origins::kCrowd) && std::exchange(has_crowd, true)) continue;
      for (const PointerTarget& target : TargetsOf(pointer)) exposed_.insert(target.root);
    }
  }
}

PointerFacts::Summary PointerFacts::Summarize(const Targets& targets) const {
  Summary summary;
  for (const PointerTarget& target : targets) {
    const Allocation* allocation = allocations_.Find(target.root);
    summary.has_unknown_size |= allocation == nullptr || allocation->size == Allocation::kUnknown;
    summary.has_handle |= allocation != nullptr && allocation->has_handle;
    summary.is_exposed |= exposed_.contains(target.root);
  }
  return summary;
}

}  // namespace qptr::ir::checks
