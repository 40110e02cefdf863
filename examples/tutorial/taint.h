// A dataflow analysis: the accesses whose address depends on what memory holds.

#ifndef QPTR_EXAMPLES_TUTORIAL_TAINT_H_
#define QPTR_EXAMPLES_TUTORIAL_TAINT_H_

#include <vector>

#include "qptr/module.h"

namespace tutorial {

// Takes a lowered module, and gives the pointers of those accesses in the order of the code.
std::vector<qptr::ir::Id> FindTaintedPointers(const qptr::ir::Module& module);

}  // namespace tutorial

#endif  // QPTR_EXAMPLES_TUTORIAL_TAINT_H_
