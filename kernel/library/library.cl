// The math library. It is compiled twice: with WIDTH 32 for float, and 64 for double.
//
// `qptr_NAME` is the instruction NAME of OpenCL.std on scalars. A second result is the second lane.
// The code keeps to what every Vulkan device does well. It counts on sums and products being
// rounded to nearest, and takes a quotient or a root as a first guess of some 21 bits, even for a
// double. `mad` may be fused or not, and a denormal may be zero. It has no pointers, and no
// integers but words, so that it needs no buffer and no capability.

#include "real.inc"

// The build derives these with approximations.py.
#include "approximations.inc"

#include "pairs.inc"

#include "rounding.inc"

#include "roots.inc"

#include "exponential.inc"

#include "trigonometric.inc"

#include "special.inc"
