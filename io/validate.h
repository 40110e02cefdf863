// Runs SPIRV-Tools' validator on the output, and reports in terms of the input. Internal.

#ifndef QPTR_IO_VALIDATE_H_
#define QPTR_IO_VALIDATE_H_

#include "io/environment.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// As spirv-val's.
struct ValidatorFlags {
  bool relax_block_layout = false;
  bool uniform_buffer_standard_layout = false;
  bool scalar_block_layout = false;
  bool workgroup_scalar_block_layout = false;
  bool skip_block_layout = false;
};

// `words` are what the lifted `module` was written as. What is not about pointers passes through
// the stages with its ids, so the validator's complaint is traced back to the input's instruction.
ir::Diagnostics ValidateOutput(ir::Words words, const ir::Module& module,
                               const Environment& environment, const ValidatorFlags& flags);

}  // namespace qptr

#endif  // QPTR_IO_VALIDATE_H_
