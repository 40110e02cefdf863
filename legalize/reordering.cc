#include "legalize/reordering.h"

#include "qptr/effects.h"

namespace qptr::ir {
namespace {

bool IsPlain(const Access& access) { return access.flags == 0 && access.memory.mask == 0; }

// The host may bind one buffer to two arguments, unless either is restricted. An address has no
// root, and may lead to any buffer.
bool IsApart(const Module& module, const Root* root, const Root& buffer) {
  return root != nullptr && root != &buffer &&
         (!IsBufferClass(root->storage) || module.Has(root->id, Decoration::Restrict) ||
          module.Has(buffer.id, Decoration::Restrict));
}

}  // namespace

bool MayBeReordered(const Module& module, const Instruction& access, const Root& root) {
  return root.IsStorageBuffer() && !root.is_descriptor_array && IsPlain(AsAccess(module, access));
}

bool MayPass(const Module& module, const Pointers& pointers, Access::Kind kind, const Root& buffer,
             const Instruction& other) {
  if (!IsOneOf<Op::QLoad, Op::QStore>(other.op)) {
    Effects effects = EffectsOf(module, other);
    effects.declares = false;
    return effects == Effects{};
  }
  const Access access = AsAccess(module, other);
  return IsPlain(access) &&
         ((kind == Access::kLoad && access.kind == Access::kLoad) ||
          IsApart(module, pointers.roots.Find(pointers.places.Base(access.pointer)), buffer));
}

}  // namespace qptr::ir
