// What the legalizing passes share for editing code. Internal.

#ifndef QPTR_LEGALIZE_EDITING_H_
#define QPTR_LEGALIZE_EDITING_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "analyze/places.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"

namespace qptr::ir {

// A 32-bit number: a constant plus scaled indices.
struct Linear {
  static Linear Of(int64_t constant, const Terms& terms);
  void Add(const Linear& other, int64_t factor = 1);

  int64_t constant = 0;
  absl::InlinedVector<std::pair<Id, int64_t>, 3> terms;
};

// Emits the number over a `divisor` that divides it, as an unsigned integer. If `any_sign` is set,
// a lone index may be given back as the signed integer that it is.
Id EmitQuotient(Builder& builder, const Linear& number, int64_t divisor = 1, bool any_sign = false);

// Emits the same derivation as `place` from another base, with each index put through `map`.
Id Rederive(Builder& builder, const Place& place, Id base, absl::FunctionRef<Id(Id)> map);

// Which of the two values of a phi comes from the block `label`.
inline size_t OperandFrom(const Instruction& phi, Id label) { return phi[1] == label ? 0 : 2; }

// The position after the phis or variables that the block at `label` starts with.
size_t BodyStart(const std::vector<Instruction>& code, size_t label);

// Code to run first in functions, by function. That of function 0 runs in every entry point.
using Prologues = IdMap<std::vector<Instruction>>;
void InsertPrologues(Module& module, const Prologues& prologues);

// Marks, by id, the functions that get the prologue of function 0, and counts its copies as growth.
std::vector<bool> PlanSharedPrologue(Module& module, const Prologues& prologues);

// Takes the initializer off a variable, and stores it in the prologue of its owner instead.
Instruction MoveInitializer(Module& module, const Instruction& variable, Id owner,
                            Prologues& prologues);

// For a variable that a store will initialize, and that is therefore writable.
Instruction WithoutInitializer(Module& module, const Instruction& variable);

// For arithmetic that comes to run, or to be used, where its promise may not hold.
void DropPromisesOfNoWrap(Module& module, Id value);

// Removes the arithmetic and the derived pointers that nothing uses, among those that `may_go`.
void RemoveUnused(Module& module, absl::FunctionRef<bool(Id)> may_go);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_EDITING_H_
