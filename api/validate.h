// Runs SPIRV-Tools' validator on the output, and reports in terms of the input. Internal.

#ifndef QPTR_API_VALIDATE_H_
#define QPTR_API_VALIDATE_H_

#include "api/environment.h"
#include "api/qptr.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// `words` are what the lifted `module` was written as. What is not about pointers passes through
// the stages with its ids, so the validator's complaint is traced back to the input's instruction.
ir::Diagnostics ValidateOutput(ir::Words words, const ir::Module& module,
                               const Environment& environment, const Options& options);

}  // namespace qptr

#endif  // QPTR_API_VALIDATE_H_
