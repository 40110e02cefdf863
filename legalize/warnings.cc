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

bool IsSharedScalar(const Module& module, const Root& root) {
  return root.storage == StorageClass::Workgroup &&
         IsOneOf<Op::TypeInt, Op::TypeFloat>(module.Def(root.declared).op);
}

// LLVM's back end may declare a local array as one of its elements, or as a byte.
Id IndexedScalar(const Module& module, const Roots& roots, const Origins& origins) {
  if (origins.Has(Origins::kBlurred)) return 0;
  const auto found = std::ranges::find_if(origins.targets, [&](const PointerTarget& target) {
    const Root* root = roots.Find(target.root);
    return root != nullptr && !target.offsets.IsExact() && IsSharedScalar(module, *root) &&
           target.offsets.stride >= as::NumberType(module.Def(root->declared)).width() / 8;
  });
  return found != origins.targets.end() ? found->root : 0;
}

}  // namespace

Diagnostics WarnOfAccesses(const Module& module, const Pointers& pointers,
                           const Provenance& provenance) {
  Reporter reporter(module);
  bool has_host_pointer = false;
  bool seeks_scalar = std::ranges::any_of(
      pointers.roots.all(), [&](const Root& root) { return IsSharedScalar(module, root); });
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
    const Id scalar = seeks_scalar ? IndexedScalar(module, pointers.roots, origins) : 0;
    if (scalar == 0) continue;
    seeks_scalar = false;
    reporter.Error(Problem::kMalformed, access,
                   reporter.Name(scalar) + " is indexed, but the module declares it as one number",
                   "if it is an array, the compiler has lost its length: index it by name "
                   "somewhere, or put it in a struct");
  }
  return reporter.Finish();
}

}  // namespace qptr::ir
