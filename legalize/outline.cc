#include "legalize/outline.h"

#include "legalize/editing.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

Id Outline::PassPointer(const Place& place, Layouts* layouts) {
  const Module& module = builder().module();
  const as::QHeapBuffer definition(module.Def(place.base));
  Id base = 0;
  if (definition.op == Op::QHeapBuffer) {
    // A buffer is no argument in Vulkan, so the function makes its own way to the heap slot.
    const Instruction chain = module.Def(definition.heap_slot());
    Operands operands(chain.operands().begin(), chain.operands().end());
    for (size_t operand = 2; operand < operands.size(); ++operand)
      operands[operand] = Pass(operands[operand]);
    const Id slot = builder().Emit(chain.op, chain.type, operands);
    base = builder().Emit(definition.op, definition.type,
                          {Word(definition.storage_class()), definition.variable_flags(),
                           definition.size(), definition.declared_type(), slot});
  } else {
    base = Pass(place.base);
  }
  if (layouts != nullptr && base != place.base) layouts->AddParameter(base, place.base);
  return Rederive(builder(), place, base, [this](Id index) { return Pass(index); });
}

}  // namespace qptr::ir
