// Makes texel pointers a matter of handles, which can be chosen at run time.
//
// An OpImageTexelPointer whose image is not plainly a descriptor, or whose result flows, takes the
// image by value instead. Texel pointers that flow only among their own kind then become structs of
// the image, the coordinate and the sample, and each atomic makes its pointer from those. The pass
// `handles` gives every OpImageTexelPointer its descriptor again.

#ifndef QPTR_SIMPLIFY_TEXELS_H_
#define QPTR_SIMPLIFY_TEXELS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool SplitTexelPointers(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_TEXELS_H_
