// What the passes that convert kernels share. Internal.

#ifndef QPTR_KERNEL_EDITING_H_
#define QPTR_KERNEL_EDITING_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/builder.h"
#include "qptr/module.h"

namespace qptr::ir {

// By id: whether an entry point names the function.
std::vector<bool> MarkKernels(const Module& module);

// The name under which another module has to supply `id`, if it does.
std::optional<std::string_view> ImportName(const Module& module, Id id);

bool HasAttribute(const Module& module, Id parameter, spv::FunctionParameterAttribute attribute);

// The pointer that a run of constant offsets starts from, and their sum.
struct OffsetPointer {
  Id base = 0;
  int64_t offset = 0;
};
OffsetPointer PeelOffsets(const Module& module, Id pointer);

// Writes the module's code anew and commits it. Calls `start(function)` in each function where its
// variables end and other code may begin, and `emit` for each instruction.
void RewriteFunctions(Builder& builder, absl::FunctionRef<void(Id)> start,
                      absl::FunctionRef<void(const Instruction&)> emit);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_EDITING_H_
