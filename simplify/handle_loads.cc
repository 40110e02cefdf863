#include "simplify/handle_loads.h"

#include "analyze/handle_moves.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Emits the code with each load of a moving handle put through `rewrite`.
template <typename Rewrite>
bool RewriteLoads(Module& module, const HandleMoves& moves, Rewrite rewrite) {
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& instruction : module.code) {
    builder.origin = instruction.origin;
    if (instruction.op != Op::QLoad || !moves.Moves(instruction.result) ||
        !rewrite(builder, as::QLoad(instruction))) {
      builder.code.push_back(instruction);
    }
  }
  if (builder.code.size() == module.code.size()) return false;
  builder.Commit();
  return true;
}

bool ReleaseParameters(Module& module, const Pointers& pointers, const HandleMoves& moves) {
  return RewriteLoads(module, moves, [&](Builder& builder, const as::QLoad& load) {
    if (!IsDescriptor(pointers, load.pointer()) ||
        !pointers.roots.Find(pointers.places.Base(load.pointer()))->is_bound) {
      return false;
    }
    const Id copy = builder.Emit(Op::CopyObject, builder.Pointer(), {load.pointer()});
    builder.code.push_back(module.With(load, as::QLoad::kPointer, copy));
    return true;
  });
}

bool Mark(Module& module, const Pointers& pointers, const HandleMoves& moves) {
  return RewriteLoads(module, moves, [&](Builder& builder, const as::QLoad& load) {
    if (pointers.roots.Find(pointers.places.Base(load.pointer())) != nullptr) return false;
    const Id handle = builder.Emit(load.op, load.type, load.operands());
    const Id unknown = builder.Emit(Op::Undef, builder.Bool(), {});
    builder.EmitAs(load.result, Op::Select, load.type, {unknown, handle, handle});
    return true;
  });
}

}  // namespace

bool MarkHandleLoads(Module& module, Analyses& analyses) {
  const HandleMoves& moves = analyses.handle_moves();
  if (!moves.any()) return false;
  const bool has_released = ReleaseParameters(module, analyses.pointers(), moves);
  // The parameters that those were passed to or from flow now too.
  if (has_released) analyses.Invalidate();
  return Mark(module, analyses.pointers(), analyses.handle_moves()) || has_released;
}

}  // namespace qptr::ir
