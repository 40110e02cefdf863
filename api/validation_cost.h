// Estimates, in linear time, how long the validator would take on a module. Internal.
//
// Its time is cubic in the nesting of control flow, quadratic in call depth and in the length of a
// function, and exponential in the nesting of structs that repeat a member type. Its own limits on
// these are looked at only after that work.

#ifndef QPTR_API_VALIDATION_COST_H_
#define QPTR_API_VALIDATION_COST_H_

#include "api/qptr.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// Refuses a lifted module that is past the limits that hold while validation is on.
ir::Diagnostics CheckValidationCost(const ir::Module& module, const Limits& limits);

}  // namespace qptr

#endif  // QPTR_API_VALIDATION_COST_H_
