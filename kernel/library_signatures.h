// What each instruction of OpenCL.std is called, and which types it takes.

#ifndef QPTR_KERNEL_LIBRARY_SIGNATURES_H_
#define QPTR_KERNEL_LIBRARY_SIGNATURES_H_

#include <cstdint>
#include <string_view>

#include "kernel/library_emitter.h"
#include "qptr/instruction.h"
#include "qptr/module.h"

namespace qptr::ir::library {

enum class Family : uint8_t {
  kMath,
  kTwoResults,
  kGeometric,
  kInteger,
  kLoad,
  kStore,
  kShuffle,
  kSelect,
  kPrefetch,
};

std::string_view NameOf(Builtin builtin);
// For any instruction but printf.
Family FamilyOf(Builtin builtin);

// Whether it takes these arguments and gives this type. Compilers pass a scalar for a vector whose
// lanes are all the same, so that fits too.
bool Fits(const Module& module, Builtin builtin, Id type, Words arguments);

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_SIGNATURES_H_
