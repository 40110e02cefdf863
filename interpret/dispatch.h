// What a host does before a run: binds the buffers, and launches a converted kernel as its
// reflection says. Internal.

#ifndef QPTR_INTERPRET_DISPATCH_H_
#define QPTR_INTERPRET_DISPATCH_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "interpret/job.h"
#include "interpret/program.h"
#include "interpret/supervisor.h"
#include "qptr/module.h"

namespace qptr::interpret {

struct Dispatch {
  ir::Id function = 0;
  bool is_kernel = false;             // Rather than a compute shader.
  std::map<Binding, size_t> buffers;  // Their numbers in the job.
  std::optional<size_t> push_constants;
  std::map<uint32_t, uint32_t> constants;  // By SpecId.
};

// Appends to `job` the buffers that a converted kernel needs besides its arguments'.
Dispatch PrepareDispatch(const ir::Module& module, const std::string& entry_point, Job& job,
                         Supervisor& supervisor);

// Needs the values of the constants.
Triple GroupSize(const Registers& registers, const Dispatch& dispatch, const Job& job,
                 Supervisor& supervisor);

// These say what a job gets wrong, in the same words for a Kernel and its shader. Each is false
// then.
bool CheckArgumentCount(const Launch& launch, size_t parameters, Supervisor& supervisor);
bool CheckArgument(const Launch& launch, size_t ordinal, Argument::Kind kind, uint64_t value_size,
                   Supervisor& supervisor);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_DISPATCH_H_
