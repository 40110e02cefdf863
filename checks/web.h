// Which pointers each pointer is made from without passing through memory, and what each has to
// carry beside it. Internal.
//
// A pointer is *tracked* if its allocation is known wherever it comes from. It can then carry its
// offset and the allocation's size. Any other is *lost*, and carries its address.

#ifndef QPTR_CHECKS_WEB_H_
#define QPTR_CHECKS_WEB_H_

#include <cstdint>
#include <vector>

#include "checks/allocations.h"
#include "checks/pointer_facts.h"
#include "qptr/call_graph.h"
#include "qptr/graph.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir::checks {

enum Part : uint8_t { kOffset, kSize, kAddress };
inline constexpr Part kParts[] = {kOffset, kSize, kAddress};

// A node is a pointer, a function for its result, or the contents of a *slot*: a local variable
// that is only ever loaded and stored whole, as a pointer.
class Web {
 public:
  enum Role : uint8_t {
    kFound,    // In memory, an integer or a composite, or outside the module. Or it is null.
    kStart,    // Of an allocation, or of one buffer of a descriptor array.
    kDerived,  // Its operand 0, moved.
    kMerged,   // One of several others.
  };

  Web(Module& module, const Allocations& allocations, const PointerFacts& facts);

  Role RoleOf(Id node) const { return nodes_[node].role; }
  // The nearest that is not derived.
  Id BaseOf(Id pointer) const {
    return RoleOf(pointer) == kDerived ? nodes_[pointer].base : pointer;
  }
  // The node of the slot that a load or a store goes to, or 0.
  Id SlotOf(const Instruction& access) const { return slots_.ValueOr(NamedVariable(access[0])); }
  const CallGraph& calls() const { return calls_; }

  bool IsLost(Id pointer) const { return nodes_[pointer].is_lost; }
  // Whether it may come from bytes or a value that nothing has set, which provenance rules out.
  bool MayBeUnset(Id pointer) const { return nodes_[pointer].may_be_unset; }

  // Makes `pointer` carry `part`, and so all that it is made from.
  void Need(Id pointer, Part part);
  bool Needs(Id node, Part part) const {
    return node < nodes_.size() && (nodes_[node].parts >> part & 1) != 0;
  }

 private:
  struct Facts {
    Role role = kFound;
    bool is_lost = false;
    bool may_be_unset = false;
    uint8_t parts = 0;
    Id base = 0;
  };

  Id NamedVariable(Id pointer) const { return names_.ValueOr(pointer); }
  void FindSlots();
  void Add(const Instruction& instruction, Id function, std::vector<Edge>& edges);
  bool IsSurelyInside(Id pointer) const;
  void Spread(const Lists& users, bool Facts::* mark);

  Module& module_;
  const Allocations& allocations_;
  const PointerFacts& facts_;
  const CallGraph calls_;
  IdMap<Id> names_;  // The local variable that each pointer is.
  IdMap<Id> slots_;  // By variable.
  std::vector<Facts> nodes_;
  Lists inputs_;
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_WEB_H_
