// Writes a module as a SPIR-V binary.

#ifndef QPTR_QPTR_WRITER_H_
#define QPTR_QPTR_WRITER_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/module.h"

namespace qptr::ir {

// The module must have no quasi-pointer operations, and its globals must be in order.
std::vector<uint32_t> WriteSpirv(const Module& module);

namespace internal {

// Visits all instructions in the order of a binary, in runs, those of the capabilities, extensions
// and memory model included. An instruction lasts only as long as the call.
void ForEachRun(const Module& module, absl::FunctionRef<void(std::span<const Instruction>)> visit);

}  // namespace internal
}  // namespace qptr::ir

#endif  // QPTR_QPTR_WRITER_H_
