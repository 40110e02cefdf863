#include "simplify/undefined.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/prefetch.h"

namespace qptr::ir {

bool DropUndefinedWrites(Module& module, const Pointers& pointers) {
  bool has_changed = false;
  const bool are_all_writable = std::ranges::all_of(pointers.roots.all(), &Root::IsWritable);
  const Words suspects = are_all_writable ? pointers.rare_accesses : pointers.accesses;
  for (const uint32_t position : FetchedAhead(module, suspects, FetchedAhead::kOperands)) {
    Instruction& access = module.code[position];
    const bool is_length = access.op == Op::QLength;
    if (access.op != Op::QStore && !IsAtomic(access.op) && !is_length) continue;
    const Root* root = pointers.roots.Find(pointers.places.Base(as::PointerUse(access).pointer()));
    if (root == nullptr || (is_length ? root->IsStorageBuffer() : root->IsWritable())) continue;
    const bool is_bound_buffer = root->storage == StorageClass::Uniform || root->IsStorageBuffer();
    if (access.op == Op::AtomicLoad && is_bound_buffer) continue;
    access = access.result == 0
                 ? Instruction()
                 : module.Make(Op::Undef, access.type, access.result, {}, access.origin);
    has_changed = true;
  }
  if (has_changed)
    std::erase_if(module.code, [](const Instruction& one) { return one.op == Op::Nop; });
  return has_changed;
}

}  // namespace qptr::ir
