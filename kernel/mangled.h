// The built-in functions that clang leaves as imports under their mangled names. Internal.

#ifndef QPTR_KERNEL_MANGLED_H_
#define QPTR_KERNEL_MANGLED_H_

#include <string_view>

#include "qptr/builder.h"
#include "qptr/module.h"

namespace qptr::ir {

// The function's name in a mangled symbol. It is empty for any other symbol.
std::string_view PlainName(std::string_view symbol);

// The Kernel instruction that a call stands for, or else the call.
Instruction Unmangled(Builder& builder, const Instruction& call);

// The same for the functions that ask where a pointer points, which go before its class does.
Instruction UnmangledQuery(Module& module, const Instruction& call);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_MANGLED_H_
