// What the passes that convert kernels share. Internal.

#ifndef QPTR_KERNEL_EDITING_H_
#define QPTR_KERNEL_EDITING_H_

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/positions.h"

namespace qptr::ir {

// By id: whether an entry point names the function.
std::vector<bool> MarkKernels(const Module& module);

// By kernel, in the order of the entry points.
using KernelParameters = IdMap<Operands>;
KernelParameters FindKernelParameters(const Module& module);

// Whether the function that starts at this place in the code has blocks.
bool HasBody(const std::vector<Instruction>& code, size_t function);

// The name under which another module has to supply `id`, if it does.
std::optional<std::string_view> ImportName(const Module& module, Id id);

bool HasAttribute(const Module& module, Id parameter, spv::FunctionParameterAttribute attribute);

// The pointer that a run of constant offsets starts from, and their sum.
struct OffsetPointer {
  Id base = 0;
  int64_t offset = 0;
};
OffsetPointer PeelOffsets(const Module& module, Id pointer);

// Emits what takes the place of an instruction, or gives false and emits nothing.
using InstructionRewriter = absl::FunctionRef<bool(const Instruction&)>;

// Offers `rewrite` the code at `positions`, and commits. Code of which nothing changes is not
// copied.
void RewriteAt(Builder& builder, const Positions& positions, InstructionRewriter rewrite);

// Puts each function's variables before whatever stands among them.
void HoistVariables(Module& module);

namespace internal {
void RewriteFunctions(Builder& builder, absl::FunctionRef<void(Id)> start,
                      const Positions& positions, InstructionRewriter rewrite);
}  // namespace internal

// As `RewriteAt`, for the instructions that pass `test` and for each OpFunction. Also calls
// `start(function)` in each function after its variables, which have to be hoisted.
template <typename Test>
void RewriteFunctions(Builder& builder, absl::FunctionRef<void(Id)> start, Test test,
                      InstructionRewriter rewrite) {
  const auto is_offered = [&](const Instruction& at) {
    return (at.op == Op::Function ? 1 : 0) | (test(at) ? 1 : 0);
  };
  internal::RewriteFunctions(builder, start, Positions(builder.module().code, is_offered), rewrite);
}

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_EDITING_H_
