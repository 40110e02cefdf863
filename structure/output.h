// What the functions of a module share while they are written anew. Internal.

#ifndef QPTR_STRUCTURE_OUTPUT_H_
#define QPTR_STRUCTURE_OUTPUT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "qptr/builder.h"
#include "qptr/graph.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir::structure {

class Output {
 public:
  // Of a value in a function whose dominators may have changed.
  struct Definition {
    uint32_t at = 0;  // In the old code, which tells whether it is the present function's.
    Node piece = kNoNode;
    Id label = 0;     // Of its block.
    Id variable = 0;  // That it is stored to.
  };

  explicit Output(Module& module) : builder(module), shapes(module) {}

  // False only if no number can become a pointer or be made of one, directly or through memory.
  bool MixesPointersAndNumbers();

  Builder builder;
  Shapes shapes;
  std::vector<Definition> definitions;  // By id. Empty until a function needs it.

 private:
  std::optional<bool> mixes_;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_OUTPUT_H_
