// The functions of a module, and who calls whom.

#ifndef QPTR_QPTR_CALL_GRAPH_H_
#define QPTR_QPTR_CALL_GRAPH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "qptr/module.h"

namespace qptr::ir {

struct Function {
  Id id = 0;
  uint32_t begin = 0;  // Its instructions in `Module::code`, from OpFunction to past its end.
  uint32_t end = 0;
  std::vector<Id> parameters;
  std::vector<Instruction> calls;
  uint32_t callers = 0;  // How many calls name it.
};

// Positions in the code hold until a pass replaces it.
class CallGraph {
 public:
  explicit CallGraph(const Module& module);

  const std::vector<Function>& functions() const { return functions_; }
  // An id that is no function gives an empty one.
  const Function& Find(Id id) const {
    return id < number_.size() && number_[id] != 0 ? functions_[number_[id] - 1] : none_;
  }
  // The parameter that operand `operand` of an OpFunctionCall binds, or 0.
  Id Parameter(const Instruction& call, size_t operand) const {
    const std::vector<Id>& parameters = Find(call[0]).parameters;
    return operand - 1 < parameters.size() ? parameters[operand - 1] : 0;
  }

  struct Order {
    std::vector<const Function*> callers_first;
    std::vector<Instruction> recursive_calls;  // One on each cycle at least.
    uint32_t depth = 0;                        // The functions on the longest chain of calls.
  };
  Order Sort() const;

 private:
  std::vector<Function> functions_;
  std::vector<uint32_t> number_;  // By id, from 1.
  Function none_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_CALL_GRAPH_H_
