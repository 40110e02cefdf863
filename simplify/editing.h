// What the simplifying passes share. Internal.

#ifndef QPTR_SIMPLIFY_EDITING_H_
#define QPTR_SIMPLIFY_EDITING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/analyses.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// Whether a logical pointer flows or a handle moves.
bool HidesVariables(Analyses& analyses);
// A shader that hides no variable stays as it is, which nobody expects of a converted Kernel.
inline bool MayBeSimplified(const Module& module, Analyses& analyses) {
  return module.HasFlatPointers() || HidesVariables(analyses);
}

inline std::span<const Instruction> CodeOf(const Module& module, FunctionRange range) {
  return std::span(module.code).first(range.end).subspan(range.begin);
}

inline std::span<Instruction> CodeOf(Module& module, FunctionRange range) {
  return std::span(module.code).first(range.end).subspan(range.begin);
}

// False if the type surely has no pointer or handle in it. This has no branch.
inline bool MayHaveLeaves(const Module& module, Id type) {
  return !IsOneOf<Op::Nop, Op::TypeVoid, Op::TypeBool, Op::TypeInt, Op::TypeFloat>(
      module.Def(type).op);
}

// How many of a block's instructions lead up to its last phi or variable, with the label.
size_t HeadSize(std::span<const Instruction> block);

// Changes a few places of the module's code, in any order. Each call places what the builder has
// emitted since the one before. No instruction moves until `Commit`.
class Splices {
 public:
  explicit Splices(Builder& builder) : builder_(builder) {}

  void InsertBefore(uint32_t position) { Add(position, /*goes_first=*/false); }
  // And so before all that is inserted before the next.
  void InsertAfter(uint32_t position) { Add(position + 1, /*goes_first=*/true); }
  // Leaves an OpNop, which goes with the dead values.
  void Replace(uint32_t position) {
    InsertBefore(position);
    builder_.module().code[position] = {};
  }
  // Leaves nothing. Only once for a position, and after all that is inserted before it.
  void ReplaceOutright(uint32_t position) {
    splices_.push_back({position, false, /*removes=*/true, placed(), builder_.code.size()});
  }
  bool empty() const { return splices_.empty(); }
  // Does nothing if it is `empty`.
  void Commit();

 private:
  struct Splice {
    uint32_t position;
    bool goes_first;
    bool removes;
    size_t begin, end;  // In the builder's code.
  };

  size_t placed() const { return splices_.empty() ? 0 : splices_.back().end; }
  void Add(uint32_t position, bool goes_first) {
    if (placed() != builder_.code.size())
      splices_.push_back({position, goes_first, /*removes=*/false, placed(), builder_.code.size()});
  }

  Builder& builder_;
  std::vector<Splice> splices_;
};

// Values that stand for others.
class Replacements {
 public:
  explicit Replacements(Builder& builder) : builder_(builder), module_(builder.module()) {}

  // Emits a copy instead, if an annotation of `result` says something that is to be kept.
  void Add(Id result, Id value);
  Id Resolve(Id id);
  void Apply(std::span<Instruction> code);

 private:
  Builder& builder_;
  Module& module_;
  std::vector<Id> values_;  // By id, or zero.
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
