// Lets a workgroup get past its barriers though some of its invocations have trapped. Internal.
//
// Vulkan wants all invocations at the same barrier, and one that has trapped cannot know which is
// next. So the entry point becomes a loop around a single barrier, with all the functions that lead
// to barriers woven in. An invocation that traps says so in Workgroup memory and goes there, and
// then the whole workgroup ends.

#ifndef QPTR_SIMPLIFY_TRAP_BARRIERS_H_
#define QPTR_SIMPLIFY_TRAP_BARRIERS_H_

#include <span>

#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// `entry_points` are the OpEntryPoint instructions of those that may trap. They return when they
// do, and leave something other than zero in the Private word `trapped`. Those with no barrier for
// the workgroup stay as they are.
void MeetAtOneBarrier(Builder& builder, std::span<const Instruction> entry_points, Id trapped,
                      Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_TRAP_BARRIERS_H_
