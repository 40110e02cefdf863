#include "lower/back_end_slips.h"

#include <cstddef>
#include <cstdint>
#include <utility>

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

bool IsUnevenMask(const Module& module, const as::Binary& mask) {
  const as::TypeInt from(module.Def(module.TypeOf(mask.left()))), to(module.Def(mask.type));
  return from.op == Op::TypeInt && to.op == Op::TypeInt && from.width() != to.width();
}

Instruction MendMask(Builder& builder, const as::Binary& mask) {
  return builder.module().With(mask, as::Binary::kLeft,
                               builder.Emit(Op::UConvert, mask.type, {mask.left()}));
}

// With a subgroup for both scopes, it cannot be told from a barrier that is meant for one.
Instruction MendBarrier(Builder& builder, const as::ControlBarrier& barrier) {
  Module& module = builder.module();
  const int64_t scope = ConstantValue(module, barrier.execution()).value_or(-1);
  if (barrier.execution() != barrier.memory() || scope == Word(spv::Scope::Workgroup) ||
      scope == Word(spv::Scope::Subgroup))
    return barrier;
  return module.With(barrier, as::ControlBarrier::kExecution,
                     builder.Constant(Word(spv::Scope::Workgroup)));
}

}  // namespace

void MendBackEndSlips(Module& module) {
  constexpr uint32_t kLlvmBackEnd = 43, kLastVersion = 22;
  if (module.generator >> 16 != kLlvmBackEnd || (module.generator & 0xFFFF) > kLastVersion) return;
  MendByteChains(module);
  if (!module.Has(Capability::Kernel)) return;
  Builder builder(module);
  size_t copied = 0;
  for (const uint32_t at : PositionsOf<Op::Phi, Op::BitwiseAnd, Op::ControlBarrier>(module.code)) {
    Instruction& instruction = module.code[at];
    builder.origin = instruction.origin;
    if (instruction.op == Op::Phi) {
      instruction = MendPhi(module, instruction);
    } else if (instruction.op == Op::ControlBarrier) {
      instruction = MendBarrier(builder, as::ControlBarrier(instruction));
    } else if (IsUnevenMask(module, as::Binary(instruction))) {
      builder.Copy(std::exchange(copied, at), at);
      instruction = MendMask(builder, as::Binary(instruction));
    }
  }
  if (builder.code.empty()) return;
  builder.Copy(copied, module.code.size());
  builder.Commit();
}

}  // namespace qptr::ir
