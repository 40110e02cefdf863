#include "qptr/qualifiers.h"

#include <algorithm>
#include <iterator>

namespace qptr::ir {
namespace {

// In the order of their bits.
constexpr Decoration kQualifiers[] = {Decoration::Coherent,    Decoration::Volatile,
                                      Decoration::Aliased,     Decoration::NonWritable,
                                      Decoration::NonReadable, Decoration::Restrict};

}  // namespace

Qualifiers QualifiersOf(Decoration decoration) {
  const auto* found = std::ranges::find(kQualifiers, decoration);
  return found != std::end(kQualifiers) ? 1 << (found - kQualifiers) : 0;
}

// A demand on one member may cover all, but a promise holds only if every member makes it.
Qualifiers QualifiersOfWhole(Qualifiers of_any, Qualifiers of_all) {
  constexpr Qualifiers kDemands = 0b000'111;
  return of_any & (kDemands | of_all);
}

void HoistQualifiers(Module& module, Qualifiers qualifiers, Id variable) {
  const auto storage = static_cast<StorageClass>(module.Def(variable)[0]);
  const bool never_changes =
      storage == StorageClass::PushConstant || storage == StorageClass::ShaderRecordBufferKHR;
  if (qualifiers == 0 || never_changes) return;
  for (const Decoration qualifier : kQualifiers) {
    if ((qualifiers & QualifiersOf(qualifier)) != 0 && !module.Has(variable, qualifier))
      module.Decorate(variable, qualifier);
  }
}

}  // namespace qptr::ir
