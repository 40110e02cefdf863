// Where the pointers of a module go, before it is lowered. Internal.
//
// Lowering needs this only for what a pointer's type does not say: the member that it points into,
// and whether a length that is specialized can be seen from it. So it is coarse, and almost linear.
// Pointers that may name the same allocation are in one class, as are all that the memory of a
// class may hold. A composite value is in the class of the pointers that it holds.

#ifndef QPTR_LOWER_POINTER_GRAPH_H_
#define QPTR_LOWER_POINTER_GRAPH_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "lower/chain_operands.h"
#include "lower/pointer_types.h"
#include "qptr/call_graph.h"
#include "qptr/disjoint_sets.h"
#include "qptr/graph.h"
#include "qptr/shape.h"

namespace qptr::ir {

// What is true of some pointer of a class.
using Traits = uint16_t;
inline constexpr Traits kLocalTrait = 1;       // Into a Function, Private or Workgroup variable.
inline constexpr Traits kBoundTrait = 2;       // Into any other variable.
inline constexpr Traits kUnknownTrait = 4;     // It is an address, or comes from elsewhere.
inline constexpr Traits kMixedTypesTrait = 8;  // Its variables differ in type.
inline constexpr Traits kMixedClassesTrait = 16;
inline constexpr Traits kCastTrait = 32;       // It is used as bytes, rather than by its members.
inline constexpr Traits kFlowsTrait = 64;      // It is a value, other than a whole argument.
inline constexpr Traits kPassedTrait = 128;    // It is a whole argument.
inline constexpr Traits kIntegerTrait = 256;   // An integer is accessed through it.
inline constexpr Traits kForeignTrait = 512;   // An atomic or an unknown instruction uses it.
inline constexpr Traits kSeveralTrait = 1024;  // It has more than one variable.
inline constexpr Traits kNullTrait = 2048;

// An OpSpecConstantOp as the instruction that it stands for, and any other as it is.
Instruction Unwrapped(const Instruction& instruction);

// Whether the result is chosen from the operands, put together from them or taken out of one.
inline bool MovesParts(Op op) {
  return op == Op::Phi || op == Op::Select || op == Op::CopyLogical || op == Op::CompositeExtract ||
         op == Op::CompositeInsert || op == Op::CompositeConstruct ||
         op == Op::CompositeConstructReplicateEXT || op == Op::ConstantComposite ||
         op == Op::SpecConstantComposite;
}

// The result is the operand under another name.
inline bool IsAlias(Op op) {
  return op == Op::CopyObject || op == Op::PtrCastToGeneric || op == Op::GenericCastToPtr ||
         op == Op::GenericCastToPtrExplicit;
}

// The result is its first pointer operand, if it has one, moved or retyped.
inline bool IsDerived(Op op) { return IsChain(op) || IsAlias(op) || op == Op::Bitcast; }

// The type that says which bytes an OpCopyMemory moves, or 0.
inline Id CopiedType(const PointerTypes& types, const as::CopyMemory& copy) {
  const Id type = types.Pointee(copy.target());
  return type != 0 ? type : types.Pointee(copy.source());
}

inline bool IsNullOrUndefined(const Module& module, Id value) {
  const Op op = module.Def(value).op;
  return op == Op::ConstantNull || op == Op::Undef;
}

class PointerGraph {
 public:
  struct Copy {
    Id target;
    Id source;
    Id type;  // Zero if it has a size.
  };

  PointerGraph(const Module& module, const PointerTypes& types, Shapes& shapes,
               const CallGraph& calls);

  Node ClassOf(Id value) const { return sets_.Find(value); }
  Traits TraitsOf(Id value) const { return classes_[ClassOf(value)].traits; }
  // One of the variables of the class, or 0.
  Id VariableOf(Id value) const { return classes_[ClassOf(value)].variable; }
  bool IsInFunction(Id variable) const { return in_function_[variable]; }
  bool HoldsPointers(Id value) const;

  // The nodes are the ids, and then the memory of each class. A function stands for its result.
  uint32_t size() const { return bound_ + static_cast<uint32_t>(classes_.size()); }
  bool IsMemory(Node node) const { return node >= bound_; }
  Node MemoryOf(Id pointer) const { return bound_ + ClassOf(pointer); }
  // From each value or memory to what is made of its pointers.
  const std::vector<Edge>& edges() const { return edges_; }
  // The pointers that nothing else is made into.
  const std::vector<Id>& sources() const { return sources_; }
  // The pointers that loads, stores and copies go through.
  const std::vector<Id>& accessed() const { return accessed_; }
  const std::vector<Copy>& copies() const { return copies_; }
  // Each stored value or initializer, and its pointer.
  const std::vector<std::pair<Id, Id>>& stores() const { return stores_; }

 private:
  struct Class {
    Traits traits = 0;
    Node contents = 0;
    Id variable = 0;
  };

  void Visit(const Instruction& instruction);
  void VisitVariable(const Instruction& variable);
  void VisitParameter(Id parameter);
  void VisitChain(const Instruction& instruction);
  void JoinStepsByAddresses();
  void VisitCast(Id result, Id operand);
  void VisitCall(const Instruction& call);
  void VisitCopy(const Instruction& instruction);
  void VisitOther(const Instruction& instruction);
  void Access(Id pointer, Id type);
  void Store(Id pointer, Id value);
  void Flow(Id from, Id to, Traits traits);
  bool IsPointeeOf(Id type, Id pointer) const;

  Node Contents(Id pointer);
  void Mark(Node node, Traits traits);
  void Join(Node a, Node b);
  void Merge(Class& kept, const Class& other);

  const Module& module_;
  const PointerTypes& types_;
  Shapes& shapes_;
  const CallGraph& calls_;
  const Id bound_;
  const Node integers_;  // The class of all pointers that become integers or come from them.
  Id function_ = 0;
  DisjointSets sets_;
  std::vector<Class> classes_;
  std::vector<bool> is_from_pointer_;  // By id, for integers.
  std::vector<bool> in_function_;      // By id, for variables.
  std::vector<Edge> pending_;          // Classes that are yet to be joined.
  std::vector<Edge> edges_;
  std::vector<Id> sources_;
  std::vector<Id> accessed_;
  std::vector<Copy> copies_;
  std::vector<std::pair<Id, Id>> steps_;  // Each that is not constant, and its result.
  std::vector<std::pair<Id, Id>> loads_;
  std::vector<std::pair<Id, Id>> stores_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_POINTER_GRAPH_H_
