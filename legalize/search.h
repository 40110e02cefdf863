// Reaches bytes at a dynamic offset in a type that has no one array for them. Internal.
//
// A generated function takes the offset down the type: it compares to choose a member, and divides
// to choose an element. So its size is that of the type's text, not of its bytes. Where an array
// may not have a divergent index, it compares there too.

#ifndef QPTR_LEGALIZE_SEARCH_H_
#define QPTR_LEGALIZE_SEARCH_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/layouts.h"
#include "legalize/pieces.h"
#include "qptr/builder.h"

namespace qptr::ir {

class Search {
 public:
  Search(Builder& builder, Layouts& layouts, Pieces& pieces)
      : builder_(builder), layouts_(layouts), pieces_(pieces) {}

  // Makes the cursor, and the parts of the access that follow from it, one that is searched for.
  void Start(Cursor& cursor, const Shape& shape);

  Id Load(const Cursor& cursor, const Shape& scalar);
  void Store(const Cursor& cursor, const Shape& scalar, Id value);
  // Each leaf in range has to be an integer of the atomic's size.
  Id Atomic(const Cursor& cursor, const Instruction& atomic);

 private:
  Id OffsetOf(const Cursor& cursor);
  // Loads the unit at `offset`, or stores `bits` there.
  Id TransferUnit(const Cursor& cursor, Id offset, Id bits);

  Builder& builder_;
  Layouts& layouts_;
  Pieces& pieces_;
  // The function for a kind of access, and the arguments that lead to its variable.
  absl::flat_hash_map<std::vector<int64_t>, Operands> calls_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_SEARCH_H_
