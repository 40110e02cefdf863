// Takes scalars apart into 32-bit words and puts them together again, with no capability that the
// module lacks. Internal.

#ifndef QPTR_LEGALIZE_WORDS_H_
#define QPTR_LEGALIZE_WORDS_H_

#include <array>

#include "qptr/builder.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Low word first. Above a scalar of less than a word, the bits have no meaning.
using WordValues = std::array<Id, 2>;

// The type of the values that a leaf holds.
Id ValueType(Builder& builder, const Shape& leaf);

// `shape` is a leaf with bytes, or a pair of words.
WordValues ToWords(Builder& builder, Id value, const Shape& shape);
Id FromWords(Builder& builder, WordValues words, const Shape& shape);

// Reads the bytes of one such shape as another of the same size.
Id Reinterpret(Builder& builder, Id value, const Shape& from, const Shape& to);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_WORDS_H_
