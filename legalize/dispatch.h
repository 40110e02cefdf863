// Makes an access through a pointer with several targets, by a switch on its tag. Internal.

#ifndef QPTR_LEGALIZE_DISPATCH_H_
#define QPTR_LEGALIZE_DISPATCH_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/provenance.h"
#include "legalize/buffer_arrays.h"
#include "legalize/homes.h"
#include "legalize/tags.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Accesses that differ only in their values share one generated function.
class Dispatcher {
 public:
  // An operand of an instruction that is a tag and an offset in `unit`s, or an address.
  struct Pointer {
    size_t operand;
    const Origins& origins;
    Id words;
    uint32_t unit;
  };

  Dispatcher(Builder& builder, const Crowds& crowds, Homes& homes, const BufferArrays& arrays,
             Tags& tags, Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        crowds_(crowds),
        homes_(homes),
        arrays_(arrays),
        tags_(tags),
        reporter_(reporter),
        shapes_(module_) {}

  // Emits `user` with its result.
  void Emit(const Instruction& user, const Pointer& pointer);

 private:
  struct Case {
    PointerTarget target;
    BufferArrays::Indexing indexing;
    uint32_t element = 0;  // Of a descriptor array with constant indices.
  };

  Id Generate(const Instruction& user, const Pointer& pointer, const Targets& targets);
  std::vector<Case> CasesOf(const Access& access, const Origins& origins, const Targets& all);

  Builder& builder_;
  Module& module_;
  const Crowds& crowds_;
  Homes& homes_;
  const BufferArrays& arrays_;
  Tags& tags_;
  Reporter& reporter_;
  Shapes shapes_;
  absl::flat_hash_map<std::vector<int64_t>, Id> functions_, functions_by_places_;
  std::vector<int64_t> key_;  // The latest, kept for its room.
};

// Emits what stands for an access that never runs: nothing, or some value for its result.
void EmitNoAccess(Builder& builder, const Instruction& access);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_DISPATCH_H_
