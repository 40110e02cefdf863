// Estimates how long the validator would take on a module, in a small part of that time. Internal.
//
// Its time is cubic in the nesting of control flow, quadratic in the length of a function and in
// the numbers of functions and entry points, and exponential in the nesting of structs that repeat
// a member type. Its own limits on these are looked at only after that work.

#ifndef QPTR_API_VALIDATION_COST_H_
#define QPTR_API_VALIDATION_COST_H_

#include <cstdint>

#include "api/qptr.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// The output has all the input's calls and control flow, so these can be refused early. Its types
// may be others.
enum class Checked : uint8_t { kInput, kOutput };

// Refuses a module that is past the limits that hold while validation is on.
ir::Diagnostics CheckValidationCost(const ir::Module& module, const Limits& limits,
                                    Checked checked);

}  // namespace qptr

#endif  // QPTR_API_VALIDATION_COST_H_
