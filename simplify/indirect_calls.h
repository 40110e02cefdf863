// Calls through pointers, and the direct calls that take their place. Internal.

#ifndef QPTR_SIMPLIFY_INDIRECT_CALLS_H_
#define QPTR_SIMPLIFY_INDIRECT_CALLS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// By the result of each OpFunctionPointerCallINTEL: the functions that it may call.
using CallTargets = absl::flat_hash_map<Id, std::vector<Id>>;

// The function that an OpConstantFunctionPointerINTEL names.
inline Id FunctionOf(const Instruction& constant) { return constant[0]; }
// The pointer that an OpFunctionPointerCallINTEL calls.
Id CalleeOf(const Module& module, const Instruction& call);

// Replaces each call by one of its only target, or of a generated function that switches among
// them on `address_of(function)`. Arguments and results are converted as `Signatures` says. A call
// with no target is never made, and goes.
void MakeCallsDirect(Module& module, const CallTargets& targets,
                     absl::FunctionRef<uint32_t(Id)> address_of);

// Which functions a call may be meant for, going by types alone.
class Signatures {
 public:
  explicit Signatures(const Module& module);

  // Whether C's calling conventions would make it work: integers and pointers may stand for one
  // another, and an argument, a parameter or a result that is not used need not match anything.
  bool Fit(const Instruction& call, Id function);

 private:
  const Module& module_;
  const CallGraph calls_;
  Shapes shapes_;
  std::vector<bool> is_used_;
};

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_INDIRECT_CALLS_H_
