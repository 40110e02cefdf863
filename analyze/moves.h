// Finds the stores that copy memory, and so leave each word at its distance from the others.
// Internal.
//
// Taken apart, a load and a store in a loop would put every word of the source in every word of the
// target, and a number that lies beside a pointer would make it an address.

#ifndef QPTR_ANALYZE_MOVES_H_
#define QPTR_ANALYZE_MOVES_H_

#include <cstdint>
#include <optional>

#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Some of the bytes from `first` to `end` past `source` go to the same place past `target`.
struct Move {
  Id target;
  Id source;
  int64_t first;
  int64_t end;
};

class Moves {
 public:
  Moves(const Module& module, Shapes& shapes);

  std::optional<Move> Of(const Instruction& store) const;

 private:
  Instruction Origin(Id pointer) const;
  std::optional<Move> ByIndex(const Instruction& to, const Instruction& from, int64_t size) const;
  std::optional<Move> ByCursors(const Instruction& to, const Instruction& from, int64_t size) const;

  const Module& module_;
  Shapes& shapes_;
  IdMap<Id> blocks_;  // Of the phis of pointers.
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_MOVES_H_
