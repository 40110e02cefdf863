#include "qptr/scaled_index.h"

#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

ScaledIndex TakeOutFactor(const Module& module, ScaledIndex step) {
  const as::Binary product(module.Def(step.index));
  if (product.op != Op::IMul && product.op != Op::ShiftLeftLogical) return step;
  if (as::NumberType(module.Def(product.type)).width() != 64 &&
      !module.Has(step.index, Decoration::NoSignedWrap)) {
    return step;
  }
  int64_t factor = ConstantValue(module, product.right()).value_or(-1);
  if (product.op == Op::ShiftLeftLogical) factor = factor >= 0 && factor < 16 ? 1 << factor : -1;
  if (factor <= 0 || factor > 0xFFFF || step.stride > 0x7FFF) return step;
  return {product.left(), step.stride * static_cast<uint32_t>(factor)};
}

}  // namespace qptr::ir
