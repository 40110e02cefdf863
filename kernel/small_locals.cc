#include "kernel/small_locals.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

// By id: the local variable that it is or is a cast of, and 0 for the rest.
std::vector<Id> FindLocals(const Module& module) {
  std::vector<Id> locals(module.bound());
  for (const uint32_t at :
       PositionsOf<Op::QVariable, Op::CopyObject, Op::QTyped, Op::PtrCastToGeneric>(module.code)) {
    const Instruction& pointer = module.code[at];
    locals[pointer.result] =
        pointer.op == Op::QVariable ? pointer.result : locals[as::Unary(pointer).operand()];
  }
  return locals;
}

// What a load, a store or the start of a lifetime covers at most.
int64_t MostBytes(const Module& module, Shapes& shapes, const Instruction& use) {
  if (use.op == Op::LifetimeStart) return as::LifetimeStart(use).size();
  // A store has no type, and zero has no definition.
  const Id stored = as::QStore(use).value() * (use.op == Op::QStore ? 1 : 0);
  return shapes.Of(use.type | module.TypeOf(stored)).extent;
}

}  // namespace

void GrowSmallLocals(Module& module, Shapes& shapes) {
  IdMap<uint32_t> sizes;
  const std::vector<Id> locals = FindLocals(module);
  const Positions uses = PositionsOf<Op::QLoad, Op::QStore, Op::LifetimeStart>(module.code);
  for (const uint32_t at : FetchedAhead(module, uses)) {
    const Instruction& use = module.code[at];
    const as::QVariable variable(module.Def(locals[as::PointerUse(use).pointer()]));
    if (variable.op != Op::QVariable || MostBytes(module, shapes, use) <= variable.size() ||
        variable.storage_class() != StorageClass::Function || variable.initializer() != 0)
      continue;
    const int64_t size = use.op == Op::LifetimeStart ? as::LifetimeStart(use).size()
                                                     : shapes.Of(AsAccess(module, use)).extent;
    if (size > variable.size() && size <= INT32_MAX)
      sizes[variable.result] =
          std::max(sizes[variable.result], static_cast<uint32_t>(RoundUp(size, 4)));
  }
  if (sizes.empty()) return;
  for (Instruction& variable : module.code) {
    if (const uint32_t* size = sizes.Find(variable.result))
      variable = module.With(module.With(variable, as::QVariable::kSize, *size),
                             as::QVariable::kDeclaredType, 0);
  }
}

}  // namespace qptr::ir
