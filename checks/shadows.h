// Emits the parts that pointers carry beside them, as the code is written anew. Internal.
//
// They are plain integers, so no pointer comes to flow for their sake. Where pointers merge, their
// parts go through variables: local ones for phis and slots, and Private ones for parameters and
// results, which are read before any other call can be made. No function changes its type.

#ifndef QPTR_CHECKS_SHADOWS_H_
#define QPTR_CHECKS_SHADOWS_H_

#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/places.h"
#include "checks/allocations.h"
#include "checks/directory.h"
#include "checks/distances.h"
#include "checks/pointer_facts.h"
#include "checks/web.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir::checks {

class Shadows {
 public:
  // Needs all that the web's pointers are to carry, and plans the searches for it.
  Shadows(Builder& builder, const Allocations& allocations, const PointerFacts& facts,
          const Web& web, Distances& distances, Directory& directory);

  // A part that the web says `pointer` needs. A size is a value of one word.
  Distance Of(Id pointer, Part part);

  // The calls for one function, in this order. It has been written up to the end of its variables.
  void Begin(std::span<const Instruction> function, size_t first_label);
  // Before a call, a return or a store, and before a block's merge instruction or terminator.
  void HandOver(const Instruction& instruction);
  void EndBlock(Id label);
  // After any instruction, or where code may stand again.
  void Define(const Instruction& instruction);
  void End();

 private:
  using Parts = std::array<Distance, std::size(kParts)>;

  bool NeedsAny(Id node) const;
  Id TypeOf(Part part) { return part == kSize ? builder_.Uint() : distances_.type(); }
  Id ValueOf(Id pointer, Part part);
  Id VariableOf(Id node, Part part);
  void Store(Id node, Id pointer);
  Distance Merge(const Instruction& instruction, Part part);
  Distance Derive(const Instruction& derivation, Part part);
  Parts OfSource(Id pointer);
  Id SizeOfStart(Id pointer);
  Parts OfGlobal(Id pointer);

  Builder& builder_;
  Module& module_;
  const Allocations& allocations_;
  const PointerFacts& facts_;
  const Web& web_;
  Distances& distances_;
  Directory& directory_;
  const Places places_;
  std::vector<bool> is_global_;
  IdMap<Parts> parts_;
  absl::flat_hash_map<std::pair<Id, Part>, Id> variables_;

  // Of the present function.
  Id function_ = 0;
  size_t variables_at_ = 0, prologue_at_ = 0;  // In the builder's code.
  std::vector<Instruction> new_variables_, prologue_;
  absl::flat_hash_map<Id, Parts> globals_;
  absl::flat_hash_map<Id, std::vector<std::pair<Id, Id>>> incoming_;  // By block: phi and value.
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_SHADOWS_H_
