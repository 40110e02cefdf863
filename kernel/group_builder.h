// What the code for group functions and printf is made of. Internal.

#ifndef QPTR_KERNEL_GROUP_BUILDER_H_
#define QPTR_KERNEL_GROUP_BUILDER_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "qptr/builder.h"
#include "qptr/function_builder.h"

namespace qptr::ir {

// Runs `body` if `condition` holds.
void EmitIf(Builder& builder, FunctionBuilder& function, Id condition,
            absl::FunctionRef<void()> body);

class GroupBuilder : public Builder {
 public:
  using Builder::Builder;

  // One component of a built-in, as a word. It is declared as a Kernel would.
  Id Read(spv::BuiltIn built_in, uint32_t component = 0);
  Id LocalIndex() { return Read(spv::BuiltIn::LocalInvocationIndex); }
  Id Invocations();

  Id AsWord(Id integer) { return Resize(Uint(), integer, false); }
  Id Test(Op op, Id a, Id b) { return Emit(op, Bool(), {a, b}); }
  // A control barrier that orders the accesses to `memory`.
  void Barrier(spv::Scope scope, spv::MemorySemanticsMask memory);

 private:
  absl::flat_hash_map<spv::BuiltIn, Id> variables_;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_GROUP_BUILDER_H_
