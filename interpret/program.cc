#include "interpret/program.h"

#include <algorithm>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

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
  program.slots[value.result] = {
      .shape = &shape,
      .first = used,
      .count = shape.scalars,
      .width = static_cast<uint8_t>(WidthOf(program.module, shape)),
      .area = area,
      .is_exotic = IsExotic(program.module, shape),
      .is_wide = shape.kind <= ir::Shape::kVector && BitsOf(program.module, shape) > 64};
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
      // Initializers are stored last, so that they may name any variable, their own included.
      const bool is_program_scope = IsProgramScope(module, program.shapes, value);
      const auto for_each_need = [&](auto visit) {
        if (!is_program_scope) ir::ForEachId(module, value, visit);
      };
      if (is_ready) {
        bool varies = value.op == Op::QVariable && !is_program_scope;
        for_each_need([&](size_t, Id operand) {
          varies |= operand < module.bound() && program.slots[operand].area == Slot::kInvocation;
        });
        Place(program, value, varies ? Slot::kInvocation : Slot::kConstant,
              varies ? program.variable_scalars : program.constant_scalars);
        (varies ? program.variables : program.constants).push_back(value);
      } else if (id < module.bound() && is_waiting[id]) {
        is_waiting[id] = false;
        pending.emplace_back(id, true);
        for_each_need([&](size_t, Id used) { pending.emplace_back(used, false); });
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

bool IsProgramScope(const ir::Module& module, ir::Shapes& shapes, const Instruction& variable) {
  if (variable.op != Op::QVariable || !module.IsKernel()) return false;
  const ir::VariableOp operands(variable);
  return operands.storage == ir::StorageClass::CrossWorkgroup ||
         (operands.storage == ir::StorageClass::UniformConstant &&
          !shapes.Of(operands.declared).has_handle);
}

bool IsWorkgroupBlock(const ir::Module& module, const ir::Instruction& variable) {
  return variable.op == ir::Op::QVariable &&
         ir::VariableOp(variable).storage == ir::StorageClass::Workgroup &&
         module.Has(ir::VariableOp(variable).declared, ir::Decoration::Block);
}

Id PointeeOf(const ir::Module& module, Id pointer) {
  return ir::as::QDeclared(module.Def(ir::DeclaredType(module, pointer))).pointee();
}

ir::StorageClass DeclaredClass(const ir::Module& module, Id pointer) {
  return ir::as::QDeclared(module.Def(ir::DeclaredType(module, pointer))).storage_class();
}

bool IsByValue(const ir::Module& module, Id parameter) {
  bool found = false;
  module.ForEachOwnAnnotation(parameter, [&](const Instruction& annotation) {
    const ir::as::Decorate decoration(annotation);
    found |= annotation.op == Op::Decorate &&
             decoration.decoration() == ir::Decoration::FuncParamAttr &&
             decoration.parameter() == ir::Word(spv::FunctionParameterAttribute::ByVal);
  });
  return found && ir::IsPointer(module, parameter);
}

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

Op Program::NextOp(size_t position) const {
  for (; position < module.code.size(); ++position) {
    const Instruction& next = module.code[position];
    if (next.op != Op::Nop && next.op != Op::Line && next.op != Op::NoLine &&
        next.op != Op::FunctionParameter && !ir::IsDebugInfo(module, next)) {
      return next.op;
    }
  }
  return Op::Nop;
}

// Shapes work out only the usual operations on specialization constants.
void CheckArrayLengths(Program& program, const Registers& registers, Supervisor& supervisor) {
  const ir::Module& module = program.module;
  for (const Instruction& type : module.globals) {
    if (type.op != Op::TypeArray ||
        module.Def(ir::as::TypeArray(type).length()).op != Op::SpecConstantOp)
      continue;
    if (supervisor.Begin(module.Def(ir::as::TypeArray(type).length())) &&
        registers[ir::as::TypeArray(type).length()].Unsigned() >
            program.shapes.Of(type.result).count) {
      supervisor.Fail(Fault::kUnsupported,
                      "the interpreter cannot lay out an array whose length is computed so",
                      "freeze the specialization constants first");
    }
  }
}

Program::Program(const ir::Module& lowered)
    : module(lowered), shapes(lowered), slots(lowered.bound()) {
  for (const Instruction& type : module.globals) {
    if (type.op == Op::TypeInt) widest = std::max(widest, ir::as::TypeInt(type).width());
  }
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
