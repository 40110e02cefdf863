// What the simplifying passes share. Internal.

#ifndef QPTR_SIMPLIFY_EDITING_H_
#define QPTR_SIMPLIFY_EDITING_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/analyses.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// Whether a logical pointer flows or a handle moves. If not, the passes leave the module alone.
bool HidesVariables(Analyses& analyses);

inline std::span<const Instruction> CodeOf(const Module& module, FunctionRange range) {
  return std::span(module.code).first(range.end).subspan(range.begin);
}

// How many of a block's instructions lead up to its last phi or variable, with the label.
size_t HeadSize(std::span<const Instruction> block);

// Values that stand for others.
class Replacements {
 public:
  explicit Replacements(Builder& builder) : builder_(builder), module_(builder.module()) {}

  // Emits a copy instead, if an annotation of `result` says something that is to be kept.
  void Add(Id result, Id value);
  Id Resolve(Id id);
  // To the builder's code.
  void Apply();

 private:
  Builder& builder_;
  Module& module_;
  IdMap<Id> values_;
};

// Decorates each handle that is made from a NonUniform one. A pass that shows what a handle is made
// from calls this, since a use needs the decoration on the very value that it takes.
void SpreadNonUniform(Module& module);

// Makes copies with their names and annotations.
class Copier {
 public:
  using Ids = absl::flat_hash_map<Id, Id>;

  explicit Copier(Module& module);

  // The instruction with another result, and with those operands replaced that `map` has.
  Instruction Copy(const Instruction& instruction, Id result, const Ids& map);
  // Appends a copy of a function, which gets the id `copy`.
  void CopyFunction(std::span<const Instruction> function, Id copy, const Ids& globals,
                    std::vector<Instruction>& out);

 private:
  void Describe(Id original, Id copy);

  Module& module_;
  IdMap<Instruction> names_;
};

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_EDITING_H_
