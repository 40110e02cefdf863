#include "kernel/small_locals.h"

#include <algorithm>
#include <cstdint>

#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// The pointer that a few casts were applied to.
Id WithoutCasts(const Module& module, Id pointer) {
  constexpr int kMostCasts = 4;
  for (int cast = 0; cast < kMostCasts; ++cast) {
    const as::Unary definition(module.Def(pointer));
    if (definition.op != Op::CopyObject && definition.op != Op::QTyped &&
        definition.op != Op::PtrCastToGeneric)
      break;
    pointer = definition.operand();
  }
  return pointer;
}

}  // namespace

void GrowSmallLocals(Module& module, Shapes& shapes) {
  IdMap<uint32_t> sizes;
  for (const Instruction& use : module.code) {
    if (use.op != Op::QLoad && use.op != Op::QStore && use.op != Op::LifetimeStart) continue;
    const as::QVariable variable(module.Def(WithoutCasts(module, as::PointerUse(use).pointer())));
    if (variable.op != Op::QVariable || variable.storage_class() != StorageClass::Function ||
        variable.initializer() != 0)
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
