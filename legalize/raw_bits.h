// Finds the moves that would change bits if they were made with their own types. Internal.
//
// A bool keeps only whether its bytes were zero. A half that is only for storage reaches an integer
// only through a conversion, which may flush it or change its NaN.

#ifndef QPTR_LEGALIZE_RAW_BITS_H_
#define QPTR_LEGALIZE_RAW_BITS_H_

#include <vector>

#include "analyze/layouts.h"
#include "qptr/disjoint_sets.h"
#include "qptr/module.h"

namespace qptr::ir {

struct Sides {
  Access target;
  Access source;
};

// Takes qptr.copy or qptr.copy_bytes.
Sides SidesOfCopy(const Instruction& instruction);

class RawBits {
 public:
  // `places` may know more pointers than `pointers` does.
  RawBits(const Module& module, const Pointers& pointers, const Places& places, Shapes& shapes)
      : module_(module), pointers_(pointers), places_(places), shapes_(shapes) {}

  // Whether the bytes of the bools that `source` reads may be other than 0 and 1.
  bool MayHaveRawBools(const Access& source);
  // Whether the access is to halves that are declared just there, in a type that will stay.
  bool IsOnDeclaredHalves(const Access& access);

 private:
  // The declared type of what the pointer is derived from, if the access is to a part of it.
  const Shape* DeclaredAround(const Access& access);
  Id GroupOf(Id pointer) const;
  void FindRawVariables();

  const Module& module_;
  const Pointers& pointers_;
  const Places& places_;
  Shapes& shapes_;
  DisjointSets copied_;       // The groups of roots that bools are copied between.
  std::vector<bool> is_raw_;  // By such a set.
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_RAW_BITS_H_
