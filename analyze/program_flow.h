// Where control may go in a whole module: its functions as blocks, and what each call may call.

#ifndef QPTR_ANALYZE_PROGRAM_FLOW_H_
#define QPTR_ANALYZE_PROGRAM_FLOW_H_

#include <cstdint>
#include <span>
#include <vector>

#include "qptr/function_view.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// A block, or with `next`, the edge from it to a successor. Among the globals there is no function.
struct FlowSite {
  const FunctionView* function = nullptr;
  Node block = 0;
  Node next = kNoNode;
};

inline bool IsAnyCall(Op op) {
  return op == Op::FunctionCall || op == Op::FunctionPointerCallINTEL;
}

// The bound on an analysis's work, unless its caller gives another. It grows with the module.
int64_t DefaultDataflowSteps(const Module& module);

// It holds until the module's code changes.
class ProgramFlow {
 public:
  struct Callees {
    Words functions;  // Each has a body.
    // It may also run code that the module lacks, which may call any open function.
    bool may_be_unknown = false;
  };

  // With the second, the caller knows that no code uses a function's id as a value.
  enum Naming : bool { kAnythingNamesFunctions, kOnlyCallsNameFunctions };

  explicit ProgramFlow(const Module& module, Naming naming = kAnythingNamesFunctions);
  ProgramFlow(const ProgramFlow&) = delete;
  ProgramFlow& operator=(const ProgramFlow&) = delete;

  const Module& module() const { return module_; }
  // Those with a body, in the order of the code.
  std::span<const FunctionView> functions() const { return functions_; }
  Id IdOf(const FunctionView& function) const {
    return module_.code[function.range().begin].result;
  }
  // Null if it has no body.
  const FunctionView* Find(Id function) const;
  // Of `module.code[position]`. A parameter is in the first block.
  FlowSite SiteOf(uint32_t position) const;

  // An indirect call may call any function whose address is taken, whatever its type.
  Callees CalleesOf(const Instruction& call) const;
  // Whether it may be called other than as `CalleesOf` says: it is an entry point, is exported, is
  // handed to something that the module does not show, or has no caller at all.
  bool IsOpen(Id function) const { return roles_.ValueOr(function, {.is_open = true}).is_open; }
  bool IsPointedTo(Id function) const { return roles_.ValueOr(function).is_pointed_to; }
  bool IsEntryPoint(Id function) const { return roles_.ValueOr(function).is_entry_point; }

 private:
  struct Role {
    uint32_t number = 0;  // In `functions_`.
    bool is_open = false;
    bool is_entry_point = false;
    bool is_called = false;
    bool is_pointed_to = false;
  };

  void FindRoles(Naming naming);

  const Module& module_;
  std::vector<FunctionView> functions_;
  IdMap<Role> roles_;
  std::vector<Id> pointed_to_;
  bool has_unknown_pointees_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PROGRAM_FLOW_H_
