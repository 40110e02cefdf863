// Finds the pointer parameters that Vulkan allows as they are, and whether any other logical
// pointer flows.
//
// A parameter stays a pointer if every call passes it a whole Function, Private, Workgroup or
// handle variable of one class and type, and the callee only accesses it or passes it on in the
// same way. It is then a root, like a variable, and is in one group with all that it may be bound
// to.

#ifndef QPTR_ANALYZE_ROOTS_H_
#define QPTR_ANALYZE_ROOTS_H_

#include <cstdint>
#include <vector>

#include "analyze/places.h"
#include "qptr/call_graph.h"
#include "qptr/disjoint_sets.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// A pointer that starts an allocation: a variable, a parameter that stays, or a result such as a
// texel pointer.
struct Root {
  bool IsWritable() const;
  bool IsStorageBuffer() const {
    return storage == StorageClass::StorageBuffer || (flags & kBufferBlockVariable) != 0;
  }

  Id id = 0;
  Id function = 0;  // That defines it, or 0.
  Id declared = 0;  // Its type, if it has one.
  StorageClass storage = StorageClass::Function;
  uint32_t flags = 0;     // VariableFlags.
  bool is_bound = false;  // A parameter, which has the variables of its group behind it.
  bool is_fixed = false;  // Something outside the module depends on its type.
  bool is_descriptor_array = false;
  bool non_writable = false;
};

class Roots {
 public:
  Roots() = default;
  Roots(const Module& module, const CallGraph& calls, const CallGraph::Order& order,
        const Places& places);

  const std::vector<Root>& all() const { return roots_.values(); }
  // Null if `base` is no root.
  const Root* Find(Id base) const { return roots_.Find(base); }
  // One root of the group, the same for all its members.
  Id Group(Id root) const { return groups_.Find(root); }
  // Whether two pointers in one function may name the same member of the group.
  bool MayAlias(Id root) const {
    return Group(root) < may_alias_.size() && may_alias_[Group(root)];
  }

  // Whether a pointer into a root is used as a value. If not, all other pointers are addresses.
  bool any_flows() const { return any_flows_; }

  void Add(const Root& root) { roots_[root.id] = root; }
  // Takes in a parameter of a generated function that is always bound to `root`.
  void AddParameter(Id parameter, Id root);

 private:
  friend class RootFinder;

  IdMap<Root> roots_;
  DisjointSets groups_;
  std::vector<bool> may_alias_;
  bool any_flows_ = false;
};

inline bool MayUsePointerValue(Op op) {
  return IsOneOf<Op::QStore, Op::CompositeInsert, Op::QDifference, Op::QVariable, Op::Phi,
                 Op::Select, Op::CopyObject, Op::FunctionCall, Op::ReturnValue,
                 Op::CompositeConstruct, Op::CompositeConstructReplicateEXT, Op::PtrEqual,
                 Op::PtrNotEqual, Op::QToAddress>(op);
}

// Internal: calls `visit(operand)` for each operand that would be used as a value if it were a
// pointer.
template <typename Visit>
void ForEachOperandAsValue(const Instruction& instruction, Visit visit) {
  if (!MayUsePointerValue(instruction.op)) return;
  size_t first = 0;
  size_t end = instruction.count;
  switch (instruction.op) {
    case Op::QStore:
      first = 1;
      [[fallthrough]];
    case Op::CompositeInsert:
      end = first + 1;
      break;
    case Op::QDifference:
      end = 2;
      break;
    case Op::QVariable:
      first = VariableOp::kInitializer;
      end = first + 1;
      break;
    default:
      break;
  }
  for (size_t operand = first; operand < end; ++operand) visit(operand);
}

// Calls `visit(operand)` for each pointer operand that `instruction` uses as a value, rather than
// to reach memory. The arguments of calls are among them.
template <typename Visit>
void ForEachPointerValue(const Module& module, const Instruction& instruction, Visit visit) {
  ForEachOperandAsValue(instruction, [&](size_t operand) {
    if (IsPointer(module, instruction[operand])) visit(operand);
  });
}

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ROOTS_H_
