#include "legalize/read_only.h"

#include <vector>

#include "analyze/layouts.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

bool MarkReadOnlyBuffers(Module& module, Analyses& analyses) {
  if (!module.HasFlatPointers()) return false;
  std::vector<Id> buffers;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable && VariableOp(global).storage == StorageClass::StorageBuffer &&
        module.Has(global.result, Decoration::Restrict) &&
        !module.Has(global.result, Decoration::NonWritable))
      buffers.push_back(global.result);
  }
  if (buffers.empty()) return false;

  const Pointers& pointers = analyses.pointers();
  std::vector<bool> may_change(module.bound());
  for (const uint32_t position : pointers.accesses) {
    const Instruction& instruction = module.code[position];
    const Access access = AsAccess(module, instruction);
    // What is volatile or atomic expects that someone writes it.
    const bool is_plain = access.kind == Access::kLength ||
                          (access.kind == Access::kLoad && (access.flags & kVolatileAccess) == 0 &&
                           !access.memory.Has(spv::MemoryAccessMask::Volatile));
    if (!is_plain) may_change[pointers.places.Base(access.pointer)] = true;
  }
  std::erase_if(buffers, [&](Id buffer) { return may_change[buffer]; });
  for (const Id buffer : buffers) module.Decorate(buffer, Decoration::NonWritable);
  return !buffers.empty();
}

}  // namespace qptr::ir
