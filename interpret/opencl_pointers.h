// The functions of OpenCL.std that take a pointer. Internal.

#ifndef QPTR_INTERPRET_OPENCL_POINTERS_H_
#define QPTR_INTERPRET_OPENCL_POINTERS_H_

#include <cstdint>

#include "interpret/accesses.h"
#include "interpret/program.h"
#include "qptr/shape.h"

namespace qptr::interpret {

// False if the function of this number is none of them.
bool RunOpenClAccess(const Operation& operation, uint32_t function, ir::Shapes& shapes,
                     Accesses& accesses);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_OPENCL_POINTERS_H_
