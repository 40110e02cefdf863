// Estimates how long the validator would take on a module, in a small part of that time. Internal.
//
// Its time is cubic in the nesting of control flow, quadratic in the length of a function and in
// the numbers of functions and entry points, and exponential in the nesting of structs that repeat
// a member type. Its own limits on these are looked at only after that work.

#ifndef QPTR_IO_VALIDATION_COST_H_
#define QPTR_IO_VALIDATION_COST_H_

#include <cstdint>

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// The input's calls can be refused early. Passes change control flow and types, so only those of
// the output count.
enum class Checked : uint8_t { kInput, kOutput };

struct ValidationLimits {
  uint32_t validated_call_depth = 0;
  uint32_t validation_work = 0;  // In millions of steps.
};

// Refuses a module that is past the limits that hold while validation is on.
ir::Diagnostics CheckValidationCost(const ir::Module& module, const ValidationLimits& limits,
                                    Checked checked);

}  // namespace qptr

#endif  // QPTR_IO_VALIDATION_COST_H_
