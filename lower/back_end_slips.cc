#include "lower/back_end_slips.h"

#include <cstddef>
#include <cstdint>

#include "lower/byte_chains.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace {

// The pair is built in two steps, the old value first.
Instruction MendPhi(Module& module, Instruction phi) {
  for (size_t operand = 0; operand < phi.count; operand += 2) {
    const as::CompositeInsert pair(module.Def(phi[operand]));
    if (pair.op != Op::CompositeInsert || pair.type == phi.type) continue;
    const as::CompositeInsert half(module.Def(pair.composite()));
    if (half.op == Op::CompositeInsert && module.TypeOf(half.object()) == phi.type &&
        module.Def(half.object()).op == Op::AtomicCompareExchange)
      phi = module.With(phi, operand, half.object());
  }
  return phi;
}

Instruction MendMask(Builder& builder, const as::Binary& mask) {
  Module& module = builder.module();
  const as::TypeInt from(module.Def(module.TypeOf(mask.left()))), to(module.Def(mask.type));
  if (from.op != Op::TypeInt || to.op != Op::TypeInt || from.width() == to.width()) return mask;
  return module.With(mask, as::Binary::kLeft, builder.Emit(Op::UConvert, mask.type, {mask.left()}));
}

Instruction MendBarrier(Builder& builder, const as::ControlBarrier& barrier) {
  Module& module = builder.module();
  const int64_t scope = ConstantValue(module, barrier.execution()).value_or(-1);
  if (barrier.execution() != barrier.memory() || scope == Word(spv::Scope::Workgroup) ||
      scope == Word(spv::Scope::Subgroup))
    return barrier;
  return module.With(barrier, as::ControlBarrier::kExecution,
                     builder.Constant(Word(spv::Scope::Workgroup)));
}

Instruction Mend(Builder& builder, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Phi:
      return MendPhi(builder.module(), instruction);
    case Op::BitwiseAnd:
      return MendMask(builder, as::Binary(instruction));
    case Op::ControlBarrier:
      return MendBarrier(builder, as::ControlBarrier(instruction));
    default:
      return instruction;
  }
}

}  // namespace

void MendBackEndSlips(Module& module) {
  constexpr uint32_t kLlvmBackEnd = 43, kLastVersion = 22;
  if (module.generator >> 16 != kLlvmBackEnd || (module.generator & 0xFFFF) > kLastVersion) return;
  MendByteChains(module);
  if (!module.Has(Capability::Kernel)) return;
  Builder builder(module);
  builder.Reserve();
  size_t done = 0;
  for (const uint32_t at : PositionsOf<Op::Phi, Op::BitwiseAnd, Op::ControlBarrier>(module.code)) {
    builder.Copy(done, at);
    builder.origin = module.code[at].origin;
    const Instruction mended = Mend(builder, module.code[at]);
    builder.code.push_back(mended);
    done = at + 1;
  }
  builder.Copy(done, module.code.size());
  builder.Commit();
}

}  // namespace qptr::ir
