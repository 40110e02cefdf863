#include "lower/shadow_variables.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "lower/chain_operands.h"
#include "lower/variables.h"
#include "qptr/dead_code.h"
#include "qptr/function_builder.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"

namespace qptr::ir {
namespace {

// The pointers that a layout may be written through, and all that they are made from. A memory node
// stands for its whole class, where a pointer comes from memory or an integer.
std::vector<bool> FindWritten(const Lowering& lowering, const PointerGraph& graph) {
  std::vector<Node> pending;
  for (const auto& [value, pointer] : graph.stores()) {
    if (lowering.contexts.MayHaveLayout(value)) pending.push_back(pointer);
  }
  for (const PointerGraph::Copy& copy : graph.copies()) {
    if (lowering.contexts.MayHaveLayout(graph.MemoryOf(copy.source)))
      pending.push_back(copy.target);
  }
  const Graph flows(graph.size(), graph.edges());
  std::vector<bool> is_written(graph.size());
  while (!pending.empty()) {
    const Node node = pending.back();
    pending.pop_back();
    if (is_written[node]) continue;
    is_written[node] = true;
    for (const Node source : flows.predecessors(node)) {
      if (!graph.IsMemory(source) && graph.HoldsPointers(source)) {
        pending.push_back(source);
      } else {
        is_written[graph.MemoryOf(node)] = true;
      }
    }
  }
  return is_written;
}

// The functions that may be called from outside, each once.
std::vector<Id> FindTops(const Module& module) {
  std::vector<bool> is_entry_point(module.bound());
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) is_entry_point[as::EntryPoint(entry).entry_point()] = true;
  }
  std::vector<Id> tops;
  for (const Instruction& function : module.code) {
    if (function.op == Op::Function &&
        (is_entry_point[function.result] ||
         module.Has(function.result, Decoration::LinkageAttributes))) {
      tops.push_back(function.result);
    }
  }
  return tops;
}

}  // namespace

Id NewShadow(Lowering& lowering, Id original) {
  Module& module = lowering.module;
  const Id shadow = module.NewId();
  module.Define({.op = Op::Undef, .type = module.TypeOf(original), .result = shadow});
  lowering.types.Adopt(shadow, original);
  lowering.specialization.Adopt(shadow, original);
  lowering.contexts.Set(shadow, lowering.contexts.Of(original));
  return shadow;
}

Id NewCell(Lowering& lowering, Id type, Id initializer) {
  const Id quasi = lowering.types.quasi();
  if (lowering.types.IsPointerType(type)) type = quasi;
  const auto size = static_cast<uint32_t>(lowering.shapes.Of(type).size);
  return lowering.builder.NewGlobal(
      Op::QVariable, quasi, Operands{Word(StorageClass::Private), 0, size, type, initializer});
}

ShadowVariables::ShadowVariables(Lowering& lowering, const PointerGraph& graph,
                                 const std::vector<bool>& is_needed)
    : lowering_(lowering), builder_(lowering.builder), graph_(graph) {
  const std::vector<bool> is_written = FindWritten(lowering, graph);
  std::vector<bool> is_direct(graph.size());
  for (const Id variable : graph.sources()) {
    const Op op = lowering.module.Def(variable).op;
    is_direct[variable] = op == Op::Variable || op == Op::UntypedVariableKHR;
    const Node memory = graph.MemoryOf(variable);
    if (is_direct[variable] && IsLocalVariable(lowering.module, lowering.types, variable) &&
        is_needed[memory] && (is_written[variable] || is_written[memory])) {
      Add(variable);
    }
  }
  // Only a class with a pointer that is not derived from its variable has to look for it.
  std::vector<bool> is_sought(graph.size());
  for (const auto [from, to] : graph.edges()) {
    const Op op = graph.IsMemory(to) ? Op::Nop : Unwrapped(lowering.module.Def(to)).op;
    if (IsDerived(op) && is_direct[from] && lowering.types.IsPointer(to)) is_direct[to] = true;
  }
  for (const Id pointer : graph.accessed()) {
    if (!is_direct[pointer]) is_sought[graph.ClassOf(pointer)] = true;
  }
  const bool has_several_entry_points =
      std::ranges::count(lowering.module.entry_points, Op::EntryPoint, &Instruction::op) > 1;
  bool has_global_cells = false;
  for (const Id variable : graph.sources()) {
    if (Of(variable) == 0 || !is_sought[graph.ClassOf(variable)]) continue;
    variables_[graph.ClassOf(variable)].push_back(variable);
    if (!graph.IsInFunction(variable) && !has_several_entry_points) continue;
    has_global_cells |= !graph.IsInFunction(variable);
    const Id quasi = lowering.types.quasi();
    const Id null = builder_.Null(quasi);
    cells_[variable] = {NewCell(lowering, quasi, null), NewCell(lowering, quasi, null)};
  }
  PlanPublishing(has_global_cells);
}

void ShadowVariables::PlanPublishing(bool has_global_cells) {
  Module& module = lowering_.module;
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (cells_.contains(instruction.result)) published_[function].push_back(instruction.result);
  }
  if (!has_global_cells) return;
  const Lists named = FindNamed(module);
  std::vector<Id> visits(module.bound());  // The top that last reached each.
  for (const Id top : FindTops(module)) {
    for (std::vector<Id> pending = {top}; !pending.empty() && !module.Exhausted();) {
      const Id reached = pending.back();
      pending.pop_back();
      if (cells_.contains(reached)) published_[top].push_back(reached);
      constexpr size_t kStepsPerInstruction = 8;
      module.CountGrowth(named[reached].size() / kStepsPerInstruction);
      for (const Id id : named[reached]) {
        if (std::exchange(visits[id], top) != top) pending.push_back(id);
      }
    }
  }
}

// Blocks overlay one another, and two atomics are not one.
void ShadowVariables::Add(Id variable) {
  constexpr Traits kRaces = kCastTrait | kForeignTrait;
  const Instruction definition = lowering_.module.Def(variable);
  if (!HasOwnType(lowering_.module, lowering_.types, variable) ||
      (as::Variable(definition).storage_class() == StorageClass::Workgroup &&
       (graph_.TraitsOf(variable) & kRaces) == kRaces)) {
    lowering_.reporter.Error(
        Problem::kInexpressible, definition,
        lowering_.reporter.Name(variable) +
            " may hold pointers into matrices of different layouts, but is a block, is linked or "
            "has atomics on its bytes",
        "keep those pointers in a variable of their own, or point at the structs that hold the "
        "matrices");
  }
  shadows_[variable] = NewShadow(lowering_, variable);
}

void ShadowVariables::Publish(Id function) {
  for (const Id variable : published_[function]) {
    const Cells cells = cells_.ValueOr(variable);
    builder_.Store(variable, {.pointer = cells.variable});
    builder_.Store(Of(variable), {.pointer = cells.shadow});
  }
}

Id ShadowVariables::GenerateLocator(const std::vector<Id>& variables) {
  const Id quasi = lowering_.types.quasi();
  const Id boolean = builder_.Bool();
  FunctionBuilder function(builder_, "qptr.shadow", quasi);
  const Id pointer = function.Parameter(quasi);
  Id found = pointer;
  for (const Id variable : variables) {
    const Cells cells = cells_.ValueOr(variable);
    const Id start =
        cells.variable != 0 ? builder_.Load(quasi, {.pointer = cells.variable}) : variable;
    const Id shadow =
        cells.shadow != 0 ? builder_.Load(quasi, {.pointer = cells.shadow}) : Of(variable);
    const Shape& shape =
        lowering_.shapes.Of(DataTypeOf(lowering_.module, lowering_.types, variable));
    const Id size = lowering_.measures.CountOf(lowering_.measures.SizeOf(shape), 1);
    const Id distance = builder_.Emit(Op::QDifference, builder_.Uint(), {pointer, start, 1});
    const Id is_near = builder_.Emit(Op::ULessThan, boolean, {distance, size});
    // A step may not leave its allocation.
    const Id offset = builder_.Select(builder_.Uint(), is_near, distance, builder_.Constant(0));
    const Id is_inside =
        builder_.Emit(Op::PtrEqual, boolean, {builder_.Step(start, offset, 1), pointer});
    found = builder_.Select(quasi, is_inside, builder_.Step(shadow, offset, 1), found);
  }
  function.Return(found);
  return function.Finish();
}

Id ShadowVariables::Locate(Id pointer) {
  const Node owner = graph_.ClassOf(pointer);
  const std::vector<Id>* variables = variables_.Find(owner);
  if (variables == nullptr) return 0;
  if (!locators_.contains(owner)) locators_[owner] = GenerateLocator(*variables);
  // The function has lowered pointers, and its caller typed ones.
  const Id quasi = lowering_.types.quasi();
  const Id argument = builder_.Emit(Op::QOffset, quasi, {pointer, 0, 0});
  const Id found = builder_.Emit(Op::FunctionCall, quasi, {locators_[owner], argument});
  const Id shadow = NewShadow(lowering_, pointer);
  builder_.EmitAs(shadow, Op::QOffset, quasi, {found, 0, 0});
  return shadow;
}

}  // namespace qptr::ir
