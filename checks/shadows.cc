#include "checks/shadows.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/reflow.h"

namespace qptr::ir::checks {

Shadows::Shadows(Builder& builder, const Allocations& allocations, const PointerFacts& facts,
                 const Web& web, Distances& distances, Directory& directory)
    : builder_(builder),
      module_(builder.module()),
      allocations_(allocations),
      facts_(facts),
      web_(web),
      distances_(distances),
      directory_(directory),
      places_(module_),
      is_global_(module_.bound()) {
  for (const Instruction& global : module_.globals) is_global_[global.result] = true;
  Id function = 0;
  for (const auto* section : {&module_.globals, &module_.code}) {
    for (const Instruction& instruction : *section) {
      const Id result = instruction.result;
      if (instruction.op == Op::Function) function = result;
      if ((web.Needs(result, kOffset) || web.Needs(result, kSize)) &&
          web.RoleOf(result) == Web::kFound && IsPointer(module_, result) &&
          facts.Of(result).IsLogical()) {
        directory.Plan(result, function);
      }
    }
  }
}

bool Shadows::NeedsAny(Id node) const {
  return std::ranges::any_of(kParts, [&](Part part) { return web_.Needs(node, part); });
}

// What a global pointer carries is computed once in each function, at its start.
Distance Shadows::Of(Id pointer, Part part) {
  if (const Parts* parts = parts_.Find(pointer)) return (*parts)[part];
  // Only a block that never runs can hand a phi what is defined later.
  if (!is_global_[pointer]) return {part == kSize ? builder_.Constant(0) : 0};
  if (!globals_.contains(pointer)) {
    builder_.code.swap(prologue_);
    const Parts parts = OfGlobal(pointer);
    builder_.code.swap(prologue_);
    globals_[pointer] = parts;
  }
  return globals_[pointer][part];
}

Shadows::Parts Shadows::OfGlobal(Id pointer) {
  Parts parts = OfSource(web_.BaseOf(pointer));
  const Place place = places_.Of(pointer);
  for (const Part part : {kOffset, kAddress}) {
    if (!web_.Needs(pointer, part)) continue;
    parts[part] = parts[part].Plus(place.offset);
    for (const Term& term : place.terms)
      parts[part] = distances_.Step(parts[part], term.index, term.stride);
  }
  return parts;
}

// A buffer of a descriptor array that has flowed may be one of several arrays'.
Id Shadows::SizeOfStart(Id pointer) {
  if (const Allocation* allocation = allocations_.Find(pointer))
    return EmitSize(builder_, *allocation, pointer);
  Allocation joint;
  for (const PointerTarget& target : facts_.TargetsOf(pointer)) {
    const Allocation* array = allocations_.Find(target.root);
    if (array == nullptr || !array->is_descriptor_array ||
        (joint.id != 0 && joint.size != array->size)) {
      return EmitSize(builder_, {}, pointer);
    }
    if (joint.id == 0 || array->bytes > joint.bytes) joint = *array;
  }
  return EmitSize(builder_, joint, pointer);
}

Shadows::Parts Shadows::OfSource(Id pointer) {
  Parts parts;
  const bool is_null = module_.Def(pointer).op == Op::ConstantNull;
  if (web_.Needs(pointer, kAddress) && !is_null) parts[kAddress] = distances_.AddressOf(pointer);
  if (!web_.Needs(pointer, kOffset) && !web_.Needs(pointer, kSize)) return parts;
  if (web_.RoleOf(pointer) == Web::kStart) {
    if (web_.Needs(pointer, kSize)) parts[kSize] = {SizeOfStart(pointer)};
  } else if (facts_.Of(pointer).IsLogical()) {
    const Finding found = directory_.Search(pointer, distances_.AddressOf(pointer));
    parts[kOffset] = distances_.FromWord(found.offset);
    parts[kSize] = {found.size};
  } else {
    parts[kSize] = {builder_.Constant(0)};
  }
  return parts;
}

Id Shadows::ValueOf(Id pointer, Part part) {
  const Distance value = Of(pointer, part);
  return part == kSize ? value.value : distances_.Whole(value);
}

// A slot that nothing has been stored in holds null.
Id Shadows::VariableOf(Id node, Part part) {
  constexpr std::string_view kNames[] = {"qptr.offset", "qptr.size", "qptr.address"};
  Id& variable = variables_[{node, part}];
  if (variable != 0) return variable;
  const Id type = TypeOf(part);
  const uint32_t size = part == kSize ? sizeof(uint32_t) : distances_.size();
  const Op op = module_.Def(node).op;
  if (op == Op::Function || op == Op::FunctionParameter)
    return variable = NewGlobalVariable(builder_, StorageClass::Private, type, size, kNames[part]);
  const Id initializer = op == Op::Phi ? 0 : builder_.Null(type);
  const Id pointer = builder_.Pointer();
  new_variables_.push_back(module_.Make(Op::QVariable, pointer, variable = module_.NewId(),
                                        {Word(StorageClass::Function), 0, size, type, initializer},
                                        builder_.origin));
  return variable;
}

void Shadows::Store(Id node, Id pointer) {
  for (const Part part : kParts) {
    if (!web_.Needs(node, part) || !web_.Needs(pointer, part)) continue;
    const Id value = ValueOf(pointer, part);
    StoreTo(builder_, VariableOf(node, part), value);
  }
}

void Shadows::Begin(std::span<const Instruction> function, size_t first_label) {
  function_ = function.front().result;
  variables_at_ = first_label + 1;
  prologue_at_ = builder_.code.size();
  globals_.clear();
  incoming_.clear();
  for (const Instruction& phi : function) {
    if (phi.op != Op::Phi || !NeedsAny(phi.result)) continue;
    for (size_t operand = 0; operand + 1 < phi.count; operand += 2)
      incoming_[phi[operand + 1]].emplace_back(phi.result, phi[operand]);
  }
}

void Shadows::HandOver(const Instruction& instruction) {
  if (instruction.op == Op::ReturnValue) Store(function_, as::ReturnValue(instruction).value());
  if (instruction.op == Op::QStore)
    Store(web_.SlotOf(instruction), as::QStore(instruction).value());
  if (instruction.op != Op::FunctionCall) return;
  for (size_t operand = 1; operand < instruction.count; ++operand) {
    const Id parameter = web_.calls().Parameter(instruction, operand);
    if (web_.RoleOf(parameter) == Web::kMerged) Store(parameter, instruction[operand]);
  }
}

// Whichever way the block is left, the last store before a phi is that of the edge to it.
void Shadows::EndBlock(Id label) {
  const auto edges = incoming_.extract(label);
  if (edges.empty()) return;
  for (const auto& [phi, value] : edges.mapped()) Store(phi, value);
}

Distance Shadows::Merge(const Instruction& instruction, Part part) {
  if (instruction.op == Op::Select) {
    const as::Select select(instruction);
    const Id first = ValueOf(select.object_1(), part);
    const Id second = ValueOf(select.object_2(), part);
    return {builder_.Select(TypeOf(part), select.condition(), first, second)};
  }
  Id node = instruction.result;
  if (instruction.op == Op::QLoad) node = web_.SlotOf(instruction);
  if (instruction.op == Op::FunctionCall) node = as::FunctionCall(instruction).function();
  const Id variable = VariableOf(node, part);
  return {LoadFrom(builder_, TypeOf(part), variable)};
}

Distance Shadows::Derive(const Instruction& derivation, Part part) {
  const Distance base = Of(as::PointerUse(derivation).pointer(), part);
  if (part == kSize) return base;
  if (derivation.op == Op::QOffset) return base.Plus(OffsetOperand(derivation));
  if (derivation.op != Op::QIndex && derivation.op != Op::QStep) return base;
  return distances_.Step(base, as::QStep(derivation).index(), as::QStep(derivation).stride());
}

void Shadows::Define(const Instruction& instruction) {
  const Id result = instruction.result;
  if (!NeedsAny(result) || instruction.op == Op::Function) return;
  const Web::Role role = web_.RoleOf(result);
  Parts parts;
  if (role == Web::kStart || role == Web::kFound) parts = OfSource(result);
  for (const Part part : kParts) {
    if (!web_.Needs(result, part)) continue;
    if (role == Web::kDerived) parts[part] = Derive(instruction, part);
    if (role == Web::kMerged) parts[part] = Merge(instruction, part);
  }
  parts_[result] = parts;
}

void Shadows::End() {
  std::vector<Instruction>& code = builder_.code;
  code.insert(code.begin() + static_cast<ptrdiff_t>(prologue_at_), prologue_.begin(),
              prologue_.end());
  code.insert(code.begin() + static_cast<ptrdiff_t>(variables_at_), new_variables_.begin(),
              new_variables_.end());
  prologue_.clear();
  new_variables_.clear();
}

}  // namespace qptr::ir::checks
