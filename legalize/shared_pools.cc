#include "legalize/shared_pools.h"

#include <algorithm>
#include <cstdint>

#include "legalize/constants.h"
#include "legalize/models.h"
#include "qptr/dead_code.h"
#include "qptr/disjoint_sets.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

// More than any device has, so that sums stay small. What does not fit stays by itself.
constexpr int64_t kLargestPool = 1 << 24;

// By array: its type.
IdMap<Id> FindCandidates(const Module& module) {
  IdMap<Id> types;
  Shapes shapes(module);
  for (const Instruction& global : module.globals) {
    if (global.op != Op::QVariable) continue;
    const VariableOp variable(global);
    if (variable.storage != StorageClass::Workgroup || variable.declared == 0 ||
        variable.initializer != 0 || variable.size == 0)
      continue;
    const Shape& shape = shapes.Of(variable.declared);
    // Padding would take memory that devices are short of.
    const uint32_t alignment = module.Find(global.result, Decoration::Alignment).value_or(1);
    if (shape.kind == Shape::kArray && !shape.specialized && !shape.has_handle &&
        shape.size == variable.size && variable.size % std::max(alignment, 1U) == 0)
      types[global.result] = variable.declared;
  }
  return types;
}

// Says whether it joined any.
bool JoinAccessedTogether(PassContext& context, const IdMap<Id>& types, DisjointSets& pools) {
  const Pointers& pointers = context.pointers();
  ModelFacts facts(context);
  const Provenance& provenance = facts.ForDiagnostics();
  bool has_joined = false;
  for (const uint32_t position : pointers.accesses) {
    const Id pointer = as::PointerUse(context.module.code[position]).pointer();
    const Targets& targets = provenance.Of(pointer).targets;
    if (targets.size() < 2) continue;
    const Id type = types.ValueOr(targets.front().root);
    const auto is_alike = [&](const PointerTarget& one) { return types.ValueOr(one.root) == type; };
    if (type == 0 || !std::ranges::all_of(targets, is_alike)) continue;
    for (const PointerTarget& target : targets) pools.Join(targets.front().root, target.root);
    has_joined = true;
  }
  return has_joined;
}

}  // namespace

bool PoolSharedVariables(PassContext& context) {
  Module& module = context.module;
  if (!module.HasFlatPointers() || context.target.checks_bounds) return false;
  const IdMap<Id> types = FindCandidates(module);
  DisjointSets pools;
  if (types.values().size() < 2 || !context.pointers().roots.any_flows() ||
      !JoinAccessedTogether(context, types, pools))
    return false;

  // The first of each pool grows, and loses its type.
  IdMap<Instruction*> firsts;
  for (Instruction& global : module.globals) {
    if (!types.contains(global.result)) continue;
    Instruction*& first = firsts[pools.Find(global.result)];
    if (first == nullptr) first = &global;
    const uint32_t offset = VariableOp(*first).size;
    const int64_t end = int64_t{offset} + VariableOp(global).size;
    if (first == &global || end > kLargestPool) continue;
    *first = module.With(module.With(*first, as::QVariable::kSize, static_cast<uint32_t>(end)),
                         as::QVariable::kDeclaredType, 0);
    module.RemoveAnnotations(global.result, [](const Instruction&) { return true; });
    global = module.Make(Op::QOffset, global.type, global.result, {first->result, offset, 0},
                         global.origin);
  }
  SinkPointerConstants(module);
  ForgetUndefined(module);
  return true;
}

}  // namespace qptr::ir
