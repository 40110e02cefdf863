#include "interpret/program.h"

#include <algorithm>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;

bool IsExotic(const ir::Module& module, const ir::Shape& shape) {
  const ir::Shape* leaf = &shape;
  while (leaf->IsSequence()) leaf = leaf->element;
  const ir::as::NumberType type(module.Def(leaf->type));
  return shape.has_handle || (type.op == Op::TypeFloat && (type.count > 1 || type.width() < 16));
}

void Place(Program& program, const Instruction& value, Slot::Area area, int64_t& used) {
  if (value.type == 0 || program.module.Def(value.type).op == Op::TypeVoid) return;
  const ir::Shape& shape = program.shapes.Of(value.type);
  program.slots[value.result] = {.shape = &shape,
                                 .first = used,
                                 .count = shape.scalars,
                                 .width = static_cast<uint8_t>(WidthOf(shape)),
                                 .area = area,
                                 .is_exotic = IsExotic(program.module, shape)};
  used = ir::Saturate(used + shape.scalars);
}

void PlaceGlobals(Program& program) {
  const ir::Module& module = program.module;
  std::vector<bool> is_waiting(module.bound());
  for (const Instruction& global : module.globals) {
    is_waiting[global.result] = global.type != 0 && module.Def(global.type).op != Op::TypeVoid;
  }
  // A global is listed twice: to be placed, and above that to list its operands.
  std::vector<std::pair<Id, bool>> pending;
  for (const Instruction& global : module.globals) {
    for (pending = {{global.result, false}}; !pending.empty();) {
      const auto [id, is_ready] = pending.back();
      pending.pop_back();
      const Instruction value = module.Def(id);
      if (is_ready) {
        bool varies = value.op == Op::QVariable;
        ir::ForEachId(module, value, [&](size_t, Id operand) {
          varies |= operand < module.bound() && program.slots[operand].area == Slot::kInvocation;
        });
        Place(program, value, varies ? Slot::kInvocation : Slot::kConstant,
              varies ? program.variable_scalars : program.constant_scalars);
        (varies ? program.variables : program.constants).push_back(value);
      } else if (id < module.bound() && is_waiting[id]) {
        is_waiting[id] = false;
        pending.emplace_back(id, true);
        ir::ForEachId(module, value, [&](size_t, Id used) { pending.emplace_back(used, false); });
      }
    }
  }
}

// It recurses as deep as types nest, which reading has limited.
int64_t CountComposites(const ir::Shape& shape, ir::IdMap<int64_t>& known) {
  if (IsScalar(shape)) return 0;
  if (shape.scalars == 0) return 1;
  if (known.contains(shape.index)) return known[shape.index];
  int64_t count = 1;
  if (shape.IsSequence())
    count += ir::SaturatingMultiply(CountComposites(*shape.element, known), shape.count);
  for (const ir::Field& field : shape.fields)
    count = ir::Saturate(count + CountComposites(*field.shape, known));
  return known[shape.index] = ir::Saturate(count);
}

}  // namespace

// Empty members and deep nesting take time, though they add no scalar.
int64_t Program::Steps(const ir::Shape& shape) {
  constexpr int64_t kCompositesPerStep = 16;
  return shape.scalars + CountComposites(shape, composites) / kCompositesPerStep;
}

int64_t Program::Steps(const Instruction& instruction) {
  const ir::Shape* result = slots[instruction.result].shape;
  int64_t steps = result != nullptr ? Steps(*result) : 0;
  if (instruction.op == Op::CompositeExtract || instruction.op == Op::CompositeInsert) {
    // A member is found by going past those before it.
    constexpr uint32_t kMostMembers = 0xFFFF, kMembersPerStep = 256;
    for (const uint32_t index : instruction.operands(instruction.op == Op::CompositeInsert ? 2 : 1))
      steps += std::min(index, kMostMembers) / kMembersPerStep;
  }
  return steps;
}

Program::Program(const ir::Module& lowered)
    : module(lowered), shapes(lowered), slots(lowered.bound()) {
  PlaceGlobals(*this);
  Id function = 0;
  for (size_t position = 0; position < module.code.size(); ++position) {
    const Instruction& instruction = module.code[position];
    if (instruction.op == Op::Function) function = instruction.result;
    if (instruction.op == Op::Function || instruction.op == Op::Label) {
      slots[instruction.result].first = position;
    } else {
      Place(*this, instruction, Slot::kFrame, slots[function].count);
    }
  }
}

}  // namespace qptr::interpret
