// The shadows of the variables that may hold a pointer with a matrix layout. Internal.

#ifndef QPTR_LOWER_SHADOW_VARIABLES_H_
#define QPTR_LOWER_SHADOW_VARIABLES_H_

#include <vector>

#include "lower/lowering.h"
#include "lower/pointer_graph.h"
#include "qptr/id_map.h"

namespace qptr::ir {

class ShadowVariables {
 public:
  // `is_needed` says by node which memory a code may be taken out of.
  ShadowVariables(Lowering& lowering, const PointerGraph& graph,
                  const std::vector<bool>& is_needed);

  // Zero if the variable has none. The caller defines it.
  Id Of(Id variable) const { return shadows_.ValueOr(variable); }
  // Lets other functions find the variables that come to be with this one: its own, and for an
  // entry point the global ones that it uses. Emit it after the function's variables.
  void Publish(Id function);

  // Emits the pointer to the same bytes in the shadow. That is `pointer` itself if it turns out to
  // be into none of these variables. Gives 0 if it cannot be.
  Id Locate(Id pointer);

 private:
  struct Cells {
    Id variable = 0;
    Id shadow = 0;
  };

  void Add(Id variable);
  void PlanPublishing(bool has_global_cells);
  Id GenerateLocator(const std::vector<Id>& variables);

  Lowering& lowering_;
  Builder& builder_;
  const PointerGraph& graph_;
  IdMap<Id> shadows_;
  // The Private variables that point to a variable which a locator may not name: a Function
  // variable, or one that only some entry points may use. They are null until it is published.
  IdMap<Cells> cells_;
  IdMap<std::vector<Id>> published_;  // By function.
  IdMap<std::vector<Id>> variables_;  // By class.
  IdMap<Id> locators_;                // By class.
};

// An id for a value that is typed and used as `original` is, to be defined later.
Id NewShadow(Lowering& lowering, Id original);
// A Private variable, already lowered.
Id NewCell(Lowering& lowering, Id type, Id initializer = 0);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_SHADOW_VARIABLES_H_
