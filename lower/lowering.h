// The state that all parts of lowering share. Internal.

#ifndef QPTR_LOWER_LOWERING_H_
#define QPTR_LOWER_LOWERING_H_

#include <cstdint>
#include <optional>

#include "lower/contexts.h"
#include "lower/measures.h"
#include "lower/pointer_types.h"
#include "lower/specialization.h"
#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/shape.h"

namespace qptr::ir {

struct Lowering {
  Lowering(Module& module, Interface interface)
      : module(module),
        interface(interface),
        reporter(module),
        types(module, interface),
        shapes(module),
        builder(module),
        contexts(module, shapes, types),
        measures(builder, contexts.common_matrix_stride()),
        specialization(builder, shapes, types, measures) {}

  // Whether offsets from the pointer follow specialization constants.
  bool IsExact(Id pointer) const {
    return specialization.IsExact(pointer) && !contexts.Of(pointer).is_nominal;
  }

  // Of the code as it is before lowering. Few shaders need it.
  const CallGraph& calls() { return calls_ ? *calls_ : calls_.emplace(module); }
  void ForgetCalls() { calls_.reset(); }

  // The size of the largest type that an untyped chain takes `variable` for. Before lowering code.
  int64_t LargestBaseType(Id variable);

  Module& module;
  Interface interface;
  Reporter reporter;
  PointerTypes types;
  Shapes shapes;
  Builder builder;
  Contexts contexts;
  Measures measures;
  Specialization specialization;
  IdMap<uint8_t> descriptor_levels;  // By the type of a descriptor array.

 private:
  std::optional<IdMap<int64_t>> largest_base_types_;
  std::optional<CallGraph> calls_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_LOWERING_H_
