// Lowers access chains to offsets, and tracks what a chain tells the accesses after it. Internal.

#ifndef QPTR_LOWER_CHAINS_H_
#define QPTR_LOWER_CHAINS_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "lower/pointer_types.h"
#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/shape.h"

namespace qptr::ir {

inline bool IsUntypedChain(Op op) {
  return op == Op::UntypedAccessChainKHR || op == Op::UntypedInBoundsAccessChainKHR ||
         op == Op::UntypedPtrAccessChainKHR || op == Op::UntypedInBoundsPtrAccessChainKHR;
}

inline bool StepsFirst(Op op) {
  return op == Op::PtrAccessChain || op == Op::InBoundsPtrAccessChain ||
         op == Op::UntypedPtrAccessChainKHR || op == Op::UntypedInBoundsPtrAccessChainKHR;
}

inline bool IsChain(Op op) {
  return op == Op::AccessChain || op == Op::InBoundsAccessChain || StepsFirst(op) ||
         IsUntypedChain(op);
}

// What a typed pointer knows that is in neither its type nor its address.
struct PointerContext {
  bool operator==(const PointerContext&) const = default;
  uint32_t Flags() const { return qualifiers | (matrix.row_major ? kRowMajorAccess : 0); }

  MatrixLayout matrix;
  uint8_t qualifiers = 0;         // Coherent and Volatile, of the members that it went through.
  uint8_t descriptor_levels = 0;  // Of a descriptor array, still to be indexed.
};

class Chains {
 public:
  Chains(Builder& builder, Shapes& shapes, const PointerTypes& types, Reporter& reporter);

  // Gives phis, selects, parameters and results the matrix layout of what flows into them.
  void PropagateMatrixLayouts(const CallGraph& calls);

  PointerContext ContextOf(Id pointer) const { return contexts_.ValueOr(pointer); }
  void SetContext(Id pointer, const PointerContext& context) {
    if (context != ContextOf(pointer)) contexts_[pointer] = context;
  }
  // The bytes that one step of OpPtrAccessChain moves `pointer`.
  uint32_t StepOf(const Instruction& at, Id pointer, Id pointee);
  // The qualifiers that an access to a whole value of this shape takes from its members.
  uint32_t QualifiersWithin(const Shape& shape);

  // The size of the largest type that an untyped chain takes `variable` for. Before lowering code.
  int64_t LargestBaseType(Id variable);

  void Lower(const Instruction& chain);

 private:
  struct Walk {
    Id pointer;
    int64_t offset = 0;  // Not yet added to the pointer.
    PointerContext context;
  };

  uint8_t QualifiersOf(const Shape& record, uint32_t member) const;
  void Settle(Walk& walk);
  void Step(Walk& walk, Id index, uint32_t stride);
  void Index(Walk& walk, const Shape& sequence, Id index);
  std::optional<MatrixLayout> LayoutAfter(const Instruction& chain);

  Builder& builder_;
  Module& module_;
  Shapes& shapes_;
  const PointerTypes& types_;
  Reporter& reporter_;
  IdMap<PointerContext> contexts_;  // Of the few pointers that have any.
  absl::flat_hash_map<std::pair<Id, uint32_t>, uint8_t> member_qualifiers_;
  absl::flat_hash_map<Id, uint32_t> qualifiers_within_;
  std::optional<IdMap<int64_t>> largest_base_types_;
  bool has_matrix_layouts_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_CHAINS_H_
