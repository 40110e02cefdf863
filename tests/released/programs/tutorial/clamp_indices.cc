#include "tests/released/programs/tutorial/clamp_indices.h"

#include <algorithm>

#include "qptr/builder.h"

namespace tutorial {

namespace ir = qptr::ir;

ir::Diagnostics ClampIndices(qptr::Stage stage, ir::Module& module) {
  if (stage != qptr::Stage::kLower) return {};
  // The operands of qptr.index.
  constexpr size_t kIndex = 1, kCount = 3, kLength = 4;

  ir::Builder builder(module);
  for (ir::Instruction instruction : module.code) {
    builder.origin = instruction.origin;  // Diagnostics then name the input's instruction.
    if (instruction.op == ir::Op::QIndex && instruction[kCount] != 0 && instruction[kLength] == 0) {
      // Compared without its sign, and in 32 bits at least, a negative index is too large.
      const ir::Id type = builder.Uint(std::max(builder.WidthOf(instruction[kIndex]), 32U));
      const ir::Id index = builder.Resize(type, instruction[kIndex], /*is_signed=*/true);
      const ir::Id last = builder.Constant(type, instruction[kCount] - 1);
      const ir::Id is_inside = builder.Emit(ir::Op::ULessThan, builder.Bool(), {index, last});
      instruction = module.With(instruction, kIndex, builder.Select(type, is_inside, index, last));
    }
    builder.code.push_back(instruction);
  }
  builder.Commit();
  return {};
}

}  // namespace tutorial
