#include "lower/lowering.h"

#include <algorithm>

#include "lower/chain_operands.h"

namespace qptr::ir {

int64_t Lowering::LargestBaseType(Id variable) {
  if (!largest_base_types_) {
    IdMap<int64_t>& sizes = largest_base_types_.emplace();
    for (const Instruction& instruction : module.code) {
      if (!IsUntypedChain(instruction.op)) continue;
      const ChainOperands chain(instruction, types);
      sizes[chain.base] = std::max(sizes[chain.base], shapes.Of(chain.type).size);
    }
  }
  return largest_base_types_->ValueOr(variable);
}

}  // namespace qptr::ir
