// Writes several functions as the blocks of one, with branches for their calls and returns.
// Internal.
//
// A *pause* is a call of one of those members, or another instruction that a subclass names. What
// is live across a pause goes into a variable, a *register*, and so do parameters and results.

#ifndef QPTR_SIMPLIFY_WEAVER_H_
#define QPTR_SIMPLIFY_WEAVER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/module.h"
#include "qptr/phi_edges.h"
#include "qptr/shape.h"
#include "simplify/pauses.h"
#include "simplify/reflow.h"

namespace qptr::ir {

class Weaver {
 public:
  virtual ~Weaver() = default;

 protected:
  struct Register {
    Id variable = 0;
    Id type = 0;
    Id value = 0;  // That it stands for.
  };

  struct Call {
    Id caller = 0;  // Zero for a call that the subclass makes.
    Id callee = 0;
    // The number of the way back from the callee, if it has several.
    std::optional<uint32_t> way;
    std::vector<Register> live;  // Those of the caller's that a deeper run of it would overwrite.
  };

  // The subclass will itself call each of `entries` once.
  Weaver(Builder& builder, Reflow& flow, std::span<const FunctionRange> members,
         std::span<const Id> entries);

  // These write one function: its head and first label, what the subclass emits, and the members.
  void Begin(std::span<const Instruction> head);
  // Goes on in a new block when the callee returns, and gives the result.
  Id CallMember(Id callee, Words arguments);
  void End();

  Id NewVariable(Id type);
  bool IsVoid(Id type) const { return module_.Def(type).op == Op::TypeVoid; }
  // Branches to the label whose place in the list is `number`.
  void Dispatch(Id number, std::span<const Id> labels);

  // The code before and after a call, and that which gives the way back from a callee.
  virtual void Leave(const Call& call) = 0;
  virtual void Resume(const Call& /*call*/) {}
  virtual Id WayBack(Id callee) = 0;

  // Whether something else is a pause, and the code that takes its place and starts a new piece.
  virtual bool IsOtherPause(const Instruction& /*instruction*/) const { return false; }
  virtual void EmitOtherPause(const Instruction& /*instruction*/) {}

  Builder& builder() const { return builder_; }
  Module& module() const { return module_; }
  Reflow& flow() const { return flow_; }
  Shapes& shapes() { return shapes_; }

 private:
  struct Member {
    FunctionRange range;
    Id id = 0;
    Id start = 0;
    Id exit = 0;
    Id result = 0;  // Its register.
    std::vector<Id> parameters;
    uint32_t calls = 0;
    std::vector<Id> ways;  // The labels that its calls so far go on at.
  };

  bool IsMemberCall(const Instruction& instruction) const;
  bool IsPause(const Instruction& instruction) const;
  void CountCall(const Instruction& call);
  Id EmitCall(Call call, Words arguments);
  void WriteMember(const Member& member);
  void WriteCall(const Member& member, const Instruction& call, std::span<const Id> live);
  void WriteInstruction(const Member& member, const Instruction& instruction);
  void Keep(Id value);
  Id Fetch(Id value);

  Builder& builder_;
  Module& module_;
  Reflow& flow_;
  Shapes shapes_;
  std::vector<Member> members_;
  absl::flat_hash_map<Id, size_t> numbers_;  // Of the members.
  absl::flat_hash_map<Id, Id> registers_;    // By value.
  // The parameters that some call between members gives another value than they have.
  absl::flat_hash_set<Id> changing_;
  Crossings crossings_;  // Of the member that is being written.
  PhiEdges phi_edges_;
  std::vector<Instruction> variables_;
  std::vector<Instruction> outer_code_;
};

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_WEAVER_H_
