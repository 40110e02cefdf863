// The numbers that stand for moving handles, and their types. Internal.
//
// A handle is one word: the number of its descriptor. Two kinds take a second word, in a module
// that needs it. A sampled image that was put together has its sampler's number there, and else
// kNoDescriptor. An acceleration structure may be its address; if not, the second word is
// kNoAddress.

#ifndef QPTR_LEGALIZE_HANDLE_NUMBERS_H_
#define QPTR_LEGALIZE_HANDLE_NUMBERS_H_

#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "analyze/handle_moves.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/shape.h"

namespace qptr::ir {

inline constexpr uint32_t kNoDescriptor = ~0U;
inline constexpr uint32_t kNoAddress = 0x4000'0000;  // No device address has this high word.

class HandleNumbers {
 public:
  HandleNumbers(Builder& builder, const HandleMoves& moves);

  bool IsWide(Id type) const { return wide_.contains(type); }
  // Whether the type is wide, or has a part that is.
  bool HoldsWide(Id type);
  // The type with numbers for its handles, and everything in the same place.
  Id TypeFor(Id type);

  // What stands for a value that moves, which may be defined later. Any other stands for itself.
  Id Of(Id value);
  void Set(Id value, Id number);
  // Emits the word that names the descriptor, or the image of a sampled image.
  Id FirstWord(Id handle);
  // Emits a handle of `type` that is just as the descriptor with this number has it.
  Id OfDescriptor(Id type, Id number);

  // Gives the names of the old types and values to the new ones.
  void CopyNames();

 private:
  Id MakeType(const Instruction& type);

  Builder& builder_;
  Module& module_;
  const HandleMoves& moves_;
  Shapes shapes_;
  absl::flat_hash_set<Id> wide_;
  absl::flat_hash_set<Id> holds_wide_;  // Among the keys of `types_`.
  IdMap<Id> types_;
  IdMap<Id> numbers_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_HANDLE_NUMBERS_H_
