#include "interpret/executor.h"

#include <algorithm>
#include <cstdint>

#include "interpret/arithmetic.h"
#include "interpret/opencl_pointers.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

namespace as = ir::as;

using ir::Op;

// No vector or matrix is larger, and arithmetic on arrays would take more than its steps.
bool IsComputable(const Program& program, const Operation& operation) {
  constexpr int64_t kMostScalars = 64;
  const auto is_plain = [&](ir::Id id) {
    return id >= program.slots.size() || program.slots[id].shape == nullptr ||
           (!program.slots[id].is_exotic && program.slots[id].count <= kMostScalars);
  };
  return is_plain(operation.instruction.result) &&
         std::ranges::all_of(operation.operands(), is_plain);
}

}  // namespace

bool Executor::Execute(Operation operation, const Position& position) const {
  const ir::Instruction& instruction = operation.instruction;
  if (instruction.op == Op::ExtInst || instruction.op == Op::ExtInstWithForwardRefsKHR) {
    const ir::ExtSet set = ir::SetOf(program.module, as::ExtInst(instruction).set());
    if (set == ir::ExtSet::kDebugInfo || set == ir::ExtSet::kNonSemantic) return true;
    const uint32_t number = as::ExtInst(instruction).number();
    operation.first = as::ExtInst::kArguments;
    if (wide.Concerns(operation)) return false;
    if (set == ir::ExtSet::kGlsl)
      return IsComputable(program, operation) && ComputeGlsl(operation, number);
    return set == ir::ExtSet::kOpenCl &&
           (RunOpenClAccess(operation, number, program.shapes, accesses) ||
            (IsComputable(program, operation) &&
             (ComputeOpenClIntegers(operation, number) || ComputeOpenClFloats(operation, number))));
  }
  if (wide.Concerns(operation)) return wide.Compute(operation);
  if (accesses.Execute(operation) || MoveValues(operation)) return true;
  switch (operation.op) {
    case Op::QElement:
      operation.result.Put(0, variables.Element(operation));
      return true;
    case Op::ConstantFunctionPointerINTEL:
      operation.result.Put(0, variables.FunctionPointer(as::Unary(instruction).operand()));
      return true;
    case Op::GenericCastToPtrExplicit: {
      const Scalar pointer = operation[as::GenericCastToPtrExplicit::kPointer][0];
      const bool is_there =
          variables.ClassOf(pointer) == as::GenericCastToPtrExplicit(instruction).storage();
      operation.result.Put(0, is_there ? pointer : Scalar{});
      return true;
    }
    // An invocation that is alone in its workgroup is the only one that it can read from.
    case Op::GroupNonUniformBroadcastFirst:
    case Op::GroupNonUniformBroadcast:
    case Op::GroupNonUniformShuffle:
      operation.result.Assign(operation[1]);
      return position.group_size == Triple{1, 1, 1} &&
             (instruction.count < 3 || operation[2].Unsigned() == 0);
    default:
      return IsComputable(program, operation) &&
             (ComputeConversion(operation) || ComputeIntegers(operation) ||
              ComputeFloats(operation));
  }
}

}  // namespace qptr::interpret
