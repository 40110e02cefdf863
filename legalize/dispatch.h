// Makes an access through a pointer with several targets, by a switch on its tag. Internal.

#ifndef QPTR_LEGALIZE_DISPATCH_H_
#define QPTR_LEGALIZE_DISPATCH_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "legalize/homes.h"
#include "qptr/builder.h"

namespace qptr::ir {

// Accesses that differ only in their values share one generated function.
class Dispatcher {
 public:
  Dispatcher(Builder& builder, Homes& homes, Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        homes_(homes),
        reporter_(reporter),
        shapes_(module_) {}

  // Emits `user` with its result, for a pointer in `operand` whose two words are `words`.
  void Emit(const Instruction& user, size_t operand, const Origins& origins, Id words);

 private:
  Id Generate(const Instruction& user, size_t operand, const Origins& origins);
  Targets Candidates(const Access& access, const Origins& origins);

  Builder& builder_;
  Module& module_;
  Homes& homes_;
  Reporter& reporter_;
  Shapes shapes_;
  absl::flat_hash_map<std::vector<int64_t>, Id> functions_;
};

// Emits what stands for an access that never runs: nothing, or some value for its result.
void EmitNoAccess(Builder& builder, const Instruction& access);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_DISPATCH_H_
