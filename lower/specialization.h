// Chooses how memory whose size is specialized is lowered. Internal.
//
// While such a variable is only walked by chains of its own type, no one sees its bytes. Its
// offsets are then *nominal*: those of the default lengths, which lifting turns back into the same
// chains. Once a pointer into it is cast, stepped, compared or used as a value, all offsets in its
// class are *exact*, and are computed from the lengths. The variable then becomes one array.

#ifndef QPTR_LOWER_SPECIALIZATION_H_
#define QPTR_LOWER_SPECIALIZATION_H_

#include <vector>

#include "lower/contexts.h"
#include "lower/measures.h"
#include "lower/pointer_graph.h"
#include "lower/pointer_types.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"

namespace qptr::ir {

bool HasSpecializedArrays(const Module& module, Shapes& shapes);

class Specialization {
 public:
  Specialization(Builder& builder, Shapes& shapes, const PointerTypes& types, Measures& measures)
      : builder_(builder),
        module_(builder.module()),
        shapes_(shapes),
        types_(types),
        measures_(measures) {}

  // Until this is called, all offsets are nominal.
  void Choose(const PointerGraph& graph, const Contexts& contexts);
  // Turns the initializers of the variables that change their type into stores, unless null.
  void SinkInitializers();

  bool IsExact(Id pointer) const { return (modes_.ValueOr(pointer) & kExact) != 0; }
  // Whether chains from the variable itself could not reach all that is reached in it.
  bool NeedsBytes(Id variable) const { return (modes_.ValueOr(variable) & kNeedsBytes) != 0; }
  // For a pointer that is made later, and is used as `original` is.
  void Adopt(Id pointer, Id original);

  // The type that the variable gets in place of `type`, if it is ours to choose.
  Id TypeOfStorage(Id variable, Id type);

 private:
  static constexpr uint8_t kExact = 1, kNeedsBytes = 2;

  bool MustBeExact(const Instruction& variable);
  bool ChangesType(Id variable, Id type);

  Builder& builder_;
  Module& module_;
  Shapes& shapes_;
  const PointerTypes& types_;
  Measures& measures_;
  IdMap<uint8_t> modes_;
  IdMap<Id> storage_types_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_SPECIALIZATION_H_
