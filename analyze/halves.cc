#include "analyze/halves.h"

#include <cstdint>

#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

// Like the split that it stands for, this has been counted toward the limit on growth.
bool Converts(const Module& module, const Shape& root, const Site& site, const Shape& wanted) {
  if (wanted.extent == 0 || Descend(root, site, wanted).is_exact) return false;
  if (wanted.IsLeaf()) {
    for (int64_t byte = 0; byte < wanted.size; ++byte) {
      if (IsStorageOnlyHalf(module, *Descend(root, site.Part(byte), 1, nullptr).node)) return true;
    }
    return false;
  }
  if (wanted.kind == Shape::kArray && (wanted.length != 0 || wanted.scalars > kMostUnrolledScalars))
    return Converts(module, root, site.AnyElement(wanted), *wanted.element);
  for (uint32_t number = 0; number < wanted.parts(); ++number) {
    const Field part = wanted.Part(number);
    if (Converts(module, root, site.Part(part.offset), *part.shape)) return true;
  }
  return false;
}

}  // namespace

bool ConvertsHalves(const Module& module, const Shape& root, const Site& site,
                    const Shape& wanted) {
  return root.has_narrow && MayHaveStorageOnlyHalves(module) &&
         Converts(module, root, site, wanted);
}

}  // namespace qptr::ir
