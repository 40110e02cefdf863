// The functions of a module, and who calls whom.

#ifndef QPTR_QPTR_CALL_GRAPH_H_
#define QPTR_QPTR_CALL_GRAPH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

struct Function {
  Id id = 0;
  uint32_t callers = 0;  // How many calls name it.
  Words parameters;
  std::span<const Instruction> calls;
};

class CallGraph {
 public:
  explicit CallGraph(const Module& module);
  // A copy's functions would refer to the original's lists.
  CallGraph(CallGraph&&) = default;
  CallGraph& operator=(CallGraph&&) = default;

  const std::vector<Function>& functions() const { return functions_.values(); }
  // An id that is no function gives an empty one.
  Function Find(Id id) const { return functions_.ValueOr(id); }
  // The parameter that operand `operand` of an OpFunctionCall binds, or 0.
  Id Parameter(const Instruction& call, size_t operand) const {
    const Words parameters = Find(as::FunctionCall(call).function()).parameters;
    return operand - 1 < parameters.size() ? parameters[operand - 1] : 0;
  }

  struct Order {
    std::vector<const Function*> callers_first;
    std::vector<Instruction> recursive_calls;  // One on each cycle at least.
    uint32_t depth = 0;                        // The functions on the longest chain of calls.
  };
  Order Sort() const;

 private:
  IdMap<Function> functions_;
  std::vector<Id> parameters_;  // Of all functions, in order.
  std::vector<Instruction> calls_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_CALL_GRAPH_H_
