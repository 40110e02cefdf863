// The bytes that a constant has in memory. Internal.

#ifndef QPTR_KERNEL_CONSTANT_BYTES_H_
#define QPTR_KERNEL_CONSTANT_BYTES_H_

#include <optional>
#include <string>

#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Padding is zero. Gives nothing for a constant that holds a pointer or may be specialized, or that
// exhausts the module.
std::optional<std::string> BytesOfConstant(Module& module, Shapes& shapes, Id constant);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_CONSTANT_BYTES_H_
