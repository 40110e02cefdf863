#include "legalize/warnings.h"

#include <algorithm>
#include <cstdint>

#include "qptr/named_operands.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

bool OnlyComesFromHost(const Module& module, const Origins& origins) {
  return !module.MayHaveAddresses() && !origins.IsLogical() &&
         origins.outside_bits >= 8 * module.model.pointer_size;
}

// LLVM's back end may declare a local array as one of its elements, or as a byte.
Id IndexedScalar(const Module& module, const Roots& roots, const Origins& origins) {
  if (origins.Has(Origins::kBlurred)) return 0;
  const auto found = std::ranges::find_if(origins.targets, [&](const PointerTarget& target) {
    const Root* root = roots.Find(target.root);
    if (root == nullptr || root->storage != StorageClass::Workgroup || target.offsets.IsExact())
      return false;
    const as::NumberType type(module.Def(root->declared));
    return (type.op == Op::TypeInt || type.op == Op::TypeFloat) &&
           target.offsets.stride >= type.width() / 8;
  });
  return found != origins.targets.end() ? found->root : 0;
}

}  // namespace

Diagnostics WarnOfAccesses(const Module& module, const Pointers& pointers,
                           const Provenance& provenance) {
  Reporter reporter(module);
  bool has_host_pointer = false;
  Id scalar = 0;
  for (const uint32_t position : FetchedAhead(module, pointers.accesses, FetchedAhead::kOperands)) {
    const Instruction& access = module.code[position];
    const Origins& origins = provenance.Of(as::PointerUse(access).pointer());
    if (!has_host_pointer && OnlyComesFromHost(module, origins)) {
      has_host_pointer = true;
      reporter.Error(
          Problem::kInexpressible, access,
          "this access is dropped, with any like it: its pointer can only come from the host, "
          "and a shader that binds its arguments follows no address",
          "use --arguments=addresses, or have the host give an index");
    }
    if (scalar != 0) continue;
    scalar = IndexedScalar(module, pointers.roots, origins);
    if (scalar == 0) continue;
    reporter.Error(Problem::kMalformed, access,
                   reporter.Name(scalar) + " is indexed, but the module declares it as one number",
                   "if it is an array, the compiler has lost its length: index it by name "
                   "somewhere, or put it in a struct");
  }
  return reporter.Finish();
}

}  // namespace qptr::ir
