// An analysis: the bytes that each entry point may read and write in each buffer.

#ifndef QPTR_TESTS_RELEASED_PROGRAMS_TUTORIAL_FOOTPRINT_H_
#define QPTR_TESTS_RELEASED_PROGRAMS_TUTORIAL_FOOTPRINT_H_

#include <string>

#include "qptr/module.h"

namespace tutorial {

// Takes a lowered module, and turns its copies into loads and stores.
std::string DescribeFootprints(qptr::ir::Module& module);

}  // namespace tutorial

#endif  // QPTR_TESTS_RELEASED_PROGRAMS_TUTORIAL_FOOTPRINT_H_
