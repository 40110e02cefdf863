#include "analyze/stages.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "analyze/places.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

void Stages::FindTraits() {
  using Model = spv::ExecutionModel;
  traits_ = {{0, 0}};
  IdMap<uint8_t> by_function;
  for (const Instruction& instruction : module_.entry_points) {
    if (instruction.op != Op::EntryPoint) continue;
    const as::EntryPoint entry(instruction);
    const Model model = entry.execution_model();
    if (model == Model::Fragment) by_function[entry.entry_point()] |= kHasHelpers;
    if (model == Model::TessellationControl || model == Model::MeshEXT || model == Model::MeshNV ||
        model == Model::TaskNV) {
      by_function[entry.entry_point()] |= kSharesOutputs;
    }
  }
  if (by_function.empty()) return;
  for (const Function* caller : order_.callers_first) {
    const uint8_t traits = by_function.ValueOr(caller->id);
    for (const Instruction& call : caller->calls)
      by_function[as::FunctionCall(call).function()] |= traits;
  }
  for (uint32_t at = 0; at < module_.code.size(); ++at) {
    if (module_.code[at].op == Op::Function)
      traits_.emplace_back(at, by_function.ValueOr(module_.code[at].result));
  }
}

uint8_t Stages::TraitsAt(uint32_t position) {
  if (traits_.empty()) FindTraits();
  return std::prev(
             std::ranges::upper_bound(traits_, position, {}, &std::pair<uint32_t, uint8_t>::first))
      ->second;
}

// One pass backwards meets each use before its definition, except in phis, whose operands all
// count.
void Stages::FindValuesThatMatter() {
  matters_.resize(module_.bound());
  const Places places(module_);
  const auto mark_operands = [&](const Instruction& user) {
    ForEachId(module_, user, [&](size_t, Id id) { matters_[id] = true; });
  };
  for (const Instruction& instruction : module_.code) {
    if (instruction.op == Op::Phi) mark_operands(instruction);
  }
  for (const Instruction& user : std::views::reverse(module_.code)) {
    if (user.op == Op::QStore) {
      const Id pointer = as::QStore(user).pointer();
      const Instruction root = module_.Def(places.Base(pointer));
      const StorageClass storage =
          root.op == Op::QVariable ? VariableOp(root).storage : StorageClass::Function;
      matters_[pointer] = true;
      if (IsBufferClass(storage) || storage == StorageClass::Output) continue;
    }
    if (EffectsOf(module_, user) != Effects{} || matters_[user.result]) mark_operands(user);
  }
}

bool Stages::MattersInHelpers(uint32_t position) {
  if ((TraitsAt(position) & kHasHelpers) == 0) return false;
  if (matters_.empty()) FindValuesThatMatter();
  return matters_[module_.code[position].result];
}

}  // namespace qptr::ir
