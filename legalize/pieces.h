// Reads and writes scalars that lie on no leaf of their own: in parts of leaves, in carriers, or
// behind an address that is not aligned for them. Internal.

#ifndef QPTR_LEGALIZE_PIECES_H_
#define QPTR_LEGALIZE_PIECES_H_

#include <cstdint>
#include <optional>

#include "analyze/layouts.h"
#include "legalize/words.h"
#include "qptr/builder.h"

namespace qptr::ir {

// A position in an access that is being taken apart.
struct Cursor {
  const Shape& view() const { return *allocation->views[plan.view]; }

  Access access;
  const Allocation* allocation = nullptr;  // Null behind an address.
  Plan plan = {0, Plan::kRewrite};
  // The range of the whole access, moved along. A part could reach further by itself.
  int64_t first = 0;
  int64_t last = 0;

  // The bytes in which a search may end, and how many it moves at a time.
  struct Searched {
    int64_t first, last;
    uint32_t unit;
  };
  std::optional<Searched> searched = {};
};

// Puts the low `size` bytes of `piece` into `word`, after the `within` bytes that it has already.
Id InsertBytes(Builder& builder, Id word, Id piece, uint32_t within, uint32_t size);

class Pieces {
 public:
  Pieces(Builder& builder, Layouts& layouts)
      : builder_(builder), layouts_(layouts), first_new_(builder.module().bound()) {}

  // It holds until another cursor is asked about, or made.
  const Place& PlaceOf(const Cursor& cursor);
  Site SiteOf(const Cursor& cursor);
  Cursor Advance(Cursor cursor, int64_t bytes);
  // Emits the pointer to the end of `path`, with one index for each array on the way.
  Id PointerAlong(const Cursor& cursor, const Path& path);
  // The access to the leaf at the end of `path`, which need not start where the cursor is.
  Access LeafAccess(const Cursor& cursor, const Path& path);

  Id Load(const Cursor& cursor, const Shape& scalar);
  void Store(const Cursor& cursor, const Shape& scalar, Id value);
  // The same for `size` aligned bytes, `offset` into the leaf that the cursor points to. They come
  // as a word, or as a pair of words.
  Id LoadFromLeaf(const Cursor& cursor, const Shape& leaf, Id offset, uint32_t size);
  void StoreInLeaf(const Cursor& cursor, const Shape& leaf, Id offset, uint32_t size, Id bits);
  // Makes an atomic on a scalar that is a part of a wider word.
  Id Atomic(const Cursor& cursor, const Shape& scalar, const Instruction& atomic);

 private:
  // One word of memory, or a leaf that is smaller.
  struct WordRef {
    Access access;
    const Shape* leaf;
    Id half = 0;  // Which word of an 8-byte leaf.
  };

  // Up to four bytes that start in one word and may end in the next.
  struct Span {
    WordRef first;
    std::optional<WordRef> second;
    Id shift = 0;  // In bits, if it is not constant.
    uint32_t constant_shift = 0;
    uint32_t size = 0;
  };

  // Nothing if the byte at the cursor is padding.
  std::optional<Span> Locate(const Cursor& cursor, uint32_t size, uint32_t alignment);
  Span LocateInCarrier(const Cursor& cursor, const Path& path, uint32_t size, uint32_t alignment);
  Span LocateBehindAddress(const Cursor& cursor, uint32_t size, uint32_t alignment);
  Span LocateInLeaf(const Cursor& cursor, const Shape& leaf, Id offset, uint32_t size);
  Id LoadWord(const Cursor& cursor, const WordRef& word, bool is_cut);
  void ChangeWord(const Cursor& cursor, const WordRef& word, Id mask, Id bits);
  Id LoadSpan(const Cursor& cursor, const Span& span);
  void StoreSpan(const Cursor& cursor, const Span& span, Id bits);
  Id Scope(const Cursor& cursor);
  Id Semantics(const Cursor& cursor);

  Builder& builder_;
  Layouts& layouts_;
  const Id first_new_;
  // Each step in making an access asks for the same place.
  Id placed_ = 0;
  Place place_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_PIECES_H_
