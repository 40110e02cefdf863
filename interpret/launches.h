// Seeded jobs for a kernel, from the types of its parameters or from its reflection.

#ifndef QPTR_INTERPRET_LAUNCHES_H_
#define QPTR_INTERPRET_LAUNCHES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "interpret/job.h"
#include "qptr/module.h"

namespace qptr::interpret {

// Nothing if the entry point of the lowered module is neither a kernel nor a converted one.
std::optional<Job> MakeLaunch(const ir::Module& module, const std::string& entry_point,
                              uint32_t seed);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_LAUNCHES_H_
