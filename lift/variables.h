// Lifts roots, and the logical pointers that are derived from them. Internal.

#ifndef QPTR_LIFT_VARIABLES_H_
#define QPTR_LIFT_VARIABLES_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyze/layouts.h"
#include "lift/addresses.h"
#include "lift/types.h"
#include "qptr/builder.h"

namespace qptr::ir {

class Variables {
 public:
  Variables(Builder& builder, Layouts& layouts, LiftedTypes& types);

  // Emits a variable or a heap buffer, and one more for each further view.
  void Lift(const Instruction& variable);
  // The type of any other root, such as a parameter.
  Id TypeOfRoot(Id root);
  // Says how a variable or a parameter, and the addresses in it, may alias.
  void DecorateAliasing(Id root);

  // The type that a load or a store can take all of a lifted variable for with nothing changed, and
  // with no use for an alignment. Zero if there is none, and for any other pointer.
  Id WholeType(Id pointer) const {
    return pointer < whole_types_.size() ? whole_types_[pointer] : 0;
  }

  // Names a declared buffer that no access will, since reflection reports only those that code
  // names.
  void Mention(Id root);

  // Chains are shared within a block.
  void StartBlock() {
    earlier_chains_ += chains_.size();
    chains_.clear();
  }
  // The chain to the node that is congruent to `wanted`. Nothing if there is none, which only a
  // malformed module leads to.
  std::optional<Reached> Reach(Id pointer, const Allocation& allocation, const Shape& wanted);
  void LiftLength(const Instruction& length, const Allocation& allocation);

 private:
  struct Chain {
    const Shape* wanted = nullptr;
    Reached reached = {};
  };

  StorageClass StorageOf(const Allocation& allocation) const;
  Id PointerType(const Allocation& allocation, Id pointee);
  Id DataType(const Instruction& variable, const Allocation& allocation, uint32_t view);
  void LiftView(const Instruction& variable, const Allocation& allocation, uint32_t view,
                Id result);
  void Alias(Id variable);
  void Hoist(const Allocation& allocation, Id variable);
  // Emits the chain from the root of `place` along `indices`, under `result` if that is not 0.
  Value EmitChain(const Place& place, const Allocation& allocation, const Operands& indices,
                  Id pointee, Id result);
  Value EmitLongChain(const Place& place, const Allocation& allocation, const Path& path,
                      Words indices);

  Builder& builder_;
  Module& module_;
  Layouts& layouts_;
  LiftedTypes& types_;
  absl::flat_hash_map<std::pair<Id, uint32_t>, Id> views_;  // By root and view, from the second.
  absl::flat_hash_set<Id> mentioned_;
  std::vector<Id> whole_types_;          // By id.
  std::vector<uint32_t> latest_chains_;  // By pointer, counting all chains from 1.
  std::vector<Chain> chains_;            // Those of this block, which come after
  uint32_t earlier_chains_ = 0;          // so many others.
};

// Emits an instruction under an old id, and leaves the old definition for lifting to read.
void EmitLifted(Builder& builder, Id result, Op op, Id type, Words operands);

}  // namespace qptr::ir

#endif  // QPTR_LIFT_VARIABLES_H_
