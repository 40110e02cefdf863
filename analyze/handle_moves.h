// Finds the handles that go where Vulkan allows none: through phis, selects, results, composite
// values or local memory.
//
// A handle *moves* if it does so itself, or is copied, passed or combined with one that does. What
// is left goes straight from its descriptor to its uses, at most by way of arguments.

#ifndef QPTR_ANALYZE_HANDLE_MOVES_H_
#define QPTR_ANALYZE_HANDLE_MOVES_H_

#include <vector>

#include "analyze/layouts.h"
#include "qptr/disjoint_sets.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

class HandleMoves {
 public:
  // One pass over the code, and none if the module has no handle type.
  HandleMoves(const Module& module, const Pointers& pointers);

  bool any() const { return any_; }
  // Whether the type is a handle or has one inside.
  bool Holds(Id type) const { return type < holds_.size() && holds_[type]; }
  // For a function, this is about its result.
  bool Moves(Id value) const { return any_ && value != 0 && webs_.Find(value) == webs_.Find(0); }

 private:
  bool FindTypes(const Module& module);
  void Visit(const Module& module, const Pointers& pointers, const Instruction& instruction);
  void Move(Id value);

  std::vector<bool> holds_;
  DisjointSets webs_;  // Those that move are joined with 0.
  bool any_ = false;
  Id function_ = 0;
  Id block_ = 0;
  IdMap<Id> blocks_;  // Of each OpSampledImage, whose result may not leave it.
};

// Whether a pointer is derived from a UniformConstant variable or parameter.
inline bool IsDescriptor(const Pointers& pointers, Id pointer) {
  const Root* root = pointers.roots.Find(pointers.places.Base(pointer));
  return root != nullptr && root->storage == StorageClass::UniformConstant;
}

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_HANDLE_MOVES_H_
