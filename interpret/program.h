// What is worked out about a module before it runs, and where a run keeps its values. Internal.

#ifndef QPTR_INTERPRET_PROGRAM_H_
#define QPTR_INTERPRET_PROGRAM_H_

#include <cstdint>
#include <span>
#include <vector>

#include "interpret/supervisor.h"
#include "interpret/value.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::interpret {

struct Slot {
  // Globals that are variables, or computed from one, differ between invocations. Those of program
  // scope do not.
  enum Area : uint8_t { kConstant, kInvocation, kFrame };

  const ir::Shape* shape = nullptr;
  int64_t first = 0;  // In its area. For a label or a function, its position in the code.
  int64_t count = 0;  // Of scalars. For a function, those of its frame.
  uint8_t width = 64;
  Area area = kConstant;
  bool is_exotic = false;  // Its scalars are handles, or floats other than IEEE 754's.
  bool is_wide = false;    // They are integers of more than 64 bits.
};

// Whether the variable is a Kernel's, and has one instance for the whole run.
bool IsProgramScope(const ir::Module& module, ir::Shapes& shapes, const ir::Instruction& variable);

// Whether the instruction is one of the variables that share the bytes of Workgroup memory.
bool IsWorkgroupBlock(const ir::Module& module, const ir::Instruction& variable);

// The type that a Kernel's pointer was declared to point to, or 0.
ir::Id PointeeOf(const ir::Module& module, ir::Id pointer);
ir::StorageClass DeclaredClass(const ir::Module& module, ir::Id pointer);

// Whether the pointer parameter stands for a copy of what it points to.
bool IsByValue(const ir::Module& module, ir::Id parameter);

struct Program {
  explicit Program(const ir::Module& lowered);

  // The steps that it takes to go through a value, or to make the result of an instruction.
  int64_t Steps(const ir::Shape& shape);
  int64_t Steps(const ir::Instruction& instruction);

  // Visits the instructions `op` that stand at `position` in the code, among those that do nothing.
  template <typename Visit>
  void ForEachLeading(size_t position, ir::Op op, Visit visit) const {
    for (; position < module.code.size(); ++position) {
      const ir::Instruction& instruction = module.code[position];
      if (instruction.op == op) {
        visit(instruction);
      } else if (instruction.op != ir::Op::Line && instruction.op != ir::Op::NoLine &&
                 instruction.op != ir::Op::Nop && instruction.op != ir::Op::ExtInst) {
        return;
      }
    }
  }

  // The first instruction from `position` on that does something.
  ir::Op NextOp(size_t position) const;

  const ir::Module& module;
  ir::Shapes shapes;
  std::vector<Slot> slots;  // By id.
  // The globals that are values, each after those that it needs, and their scalars.
  std::vector<ir::Instruction> constants, variables;
  uint32_t widest = 0;  // The bits of the widest integer type.
  int64_t constant_scalars = 0, variable_scalars = 0;
  ir::IdMap<int64_t> composites;  // By shape: how many it is made of, itself included.
};

// The values that one call of one invocation sees.
struct Registers {
  // Empty if `id` is no value.
  Value operator[](ir::Id id) const {
    if (id >= program->slots.size()) return {};
    const Slot& slot = program->slots[id];
    const std::span<Scalar> area = areas[slot.area];
    if (slot.shape == nullptr || slot.first + slot.count > std::ssize(area)) return {};
    return {area.subspan(slot.first, slot.count), slot.shape, slot.width, &program->module};
  }

  const Program* program = nullptr;
  std::span<Scalar> areas[3];
};

// One instruction as it runs.
struct Operation {
  Value operator[](size_t operand) const { return registers[instruction[first + operand]]; }
  ir::Words operands(size_t from = 0) const { return instruction.operands(first + from); }

  const Registers& registers;
  const ir::Instruction& instruction;
  ir::Op op;
  size_t first;  // The operand after those that chose the operation.
  Value result;
  uint64_t undefined;  // The bits of a result that is not defined.
};

// Fails if an array is longer than its shape, once the constants have their values.
void CheckArrayLengths(Program& program, const Registers& registers, Supervisor& supervisor);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_PROGRAM_H_
