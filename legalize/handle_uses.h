// Gives an instruction its handles again, from their numbers. Internal.
//
// With one case for each, the descriptors are loaded just before it. Otherwise a generated function
// switches on each number in turn, and has the instruction once for each combination.

#ifndef QPTR_LEGALIZE_HANDLE_USES_H_
#define QPTR_LEGALIZE_HANDLE_USES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/handle_moves.h"
#include "analyze/handle_sources.h"
#include "analyze/layouts.h"
#include "legalize/handle_choices.h"
#include "legalize/handle_numbers.h"
#include "legalize/outline.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/shape.h"

namespace qptr::ir {

class HandleUses {
 public:
  HandleUses(Builder& builder, const Pointers& pointers, const HandleMoves& moves,
             HandleSources& sources, HandleNumbers& numbers, Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        pointers_(pointers),
        moves_(moves),
        sources_(sources),
        numbers_(numbers),
        reporter_(reporter),
        shapes_(module_) {}

  // `user` takes moving handles, or else goes through `texel`, which takes one.
  void Emit(const Instruction& user, const Instruction& texel = {});

 private:
  // What one word of a number chooses among.
  struct Choice {
    Id handle = 0;
    Id number = 0;
    Id value = 0;  // For kGiven and kAddress.
    std::vector<HandleCase> cases;
    bool may_diverge = false;
    bool is_non_uniform = false;
    size_t taken = 0;  // The case that is being emitted,
    Id index = 0;      // and its index in the array.
  };
  // A handle among the operands. A sampled image that is put together has the next choice too.
  struct Slot {
    size_t operand = 0;
    Id type = 0;
    size_t choice = 0;
    bool has_sampler = false;
  };

  void AddSlot(size_t operand, Id handle);
  void AddChoice(Id handle, Id type, Id number, bool takes_parts);
  void PreferGiven();
  bool IsInline() const;

  Id EmitIndex(const Choice& choice);
  Id EmitPointer(const Choice& choice);
  Id EmitHandle(const Choice& choice);
  Id EmitOperand(const Slot& slot);
  Id Marked(Id value, bool is_non_uniform);
  bool IsNonUniform(const Choice& choice) const;
  bool IsPossible() const;
  Id EmitUser();

  Id EmitSelector(const Choice& choice);
  void EmitChoice(Outline& outline, size_t number);
  void EmitCase(Outline& outline, size_t number);
  Id EmitAllAndSelect(size_t number);
  void EmitCall();

  Builder& builder_;
  Module& module_;
  const Pointers& pointers_;
  const HandleMoves& moves_;
  HandleSources& sources_;
  HandleNumbers& numbers_;
  Reporter& reporter_;
  Shapes shapes_;
  absl::flat_hash_map<std::vector<uint32_t>, Id> functions_;

  // Of the present use.
  Instruction user_;
  Instruction texel_;
  std::vector<Slot> slots_;
  std::vector<Choice> choices_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_HANDLE_USES_H_
