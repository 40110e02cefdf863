// Finds the way from the top of a shape to the bytes of an access: the inverse of lowering a chain.

#ifndef QPTR_ANALYZE_PATHS_H_
#define QPTR_ANALYZE_PATHS_H_

#include <algorithm>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "analyze/places.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Where an access may start, relative to some shape.
struct Site {
  Site() = default;
  // An access of `extent` bytes is defined only inside its allocation, which bounds the terms.
  Site(int64_t offset, Terms terms, int64_t extent, int64_t allocation_size);

  bool IsReachable() const { return first <= last; }
  bool IsStatic() const { return std::ranges::all_of(terms, &Term::IsTrivial); }
  // Where the part of the access lies that is `bytes` into it.
  Site Part(int64_t bytes) const;
  // Where any element lies, if the access is to `sequence`.
  Site AnyElement(const Shape& sequence) const;
  // Makes the site relative to a place `bytes` further on.
  void Rebase(int64_t bytes);
  // Takes the range from the terms alone.
  void ResetRange();

  int64_t offset = 0;
  Terms terms;
  int64_t first = 0;  // The least and the greatest start.
  int64_t last = 0;
};

// One index of a chain: `constant` plus `terms`, whose strides are multiples of the container's.
struct PathStep {
  const Shape* container;
  int64_t constant;
  uint32_t first_term;  // In `Path::terms`.
  uint32_t term_count;
};

struct Path {
  // Whether the indices need no arithmetic.
  bool IsDirect() const;

  absl::InlinedVector<PathStep, 4> steps;
  Terms terms;
  const Shape* node = nullptr;  // Where it ends.
  Site rest;                    // Relative to `node`.
  bool is_exact = false;        // The node is congruent to what was wanted, and nothing is left.
};

// Goes down while one part holds all `extent` bytes, wherever the site lies, and stops early at a
// node that is congruent to `wanted`.
Path Descend(const Shape& root, const Site& site, int64_t extent, const Shape* wanted);
inline Path Descend(const Shape& root, const Site& site, const Shape& wanted) {
  return Descend(root, site, wanted.extent, &wanted);
}

// Makes `site` relative to the element of an array that it lies in. Moves the terms that choose
// the element to `taken`, and gives the constant part of the index.
int64_t EnterElement(Site& site, const Shape& array, Terms& taken);

// How an access may be made to fit a shape.
enum class Fitting : uint8_t {
  kWhole,   // Each scalar lies on a leaf of its own size.
  kPieces,  // Or it is put together from leaves, and parts of leaves.
  kShared,  // The same, but part of a leaf can be written only with atomics.
  kAtomic,  // As that, and no leaf is smaller than a word.
  kWords,   // As kPieces, but no leaf that is larger than a word is taken in part.
  kLeaves,  // As kPieces, but no leaf is taken in part.
};

// Only a module with 64-bit atomics gets 64-bit words that no type declares.
inline bool HasAtomics(const Shape& leaf) {
  return leaf.kind == Shape::kInteger && (leaf.size == 4 || (leaf.size == 8 && leaf.type == 0));
}

bool Fits(const Shape& root, const Site& site, const Shape& wanted, Fitting fitting);

// Whether the path ends on a leaf that can hold `scalar`, or a pair of words, once it is converted.
bool IsOn(const Path& path, const Shape& scalar);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PATHS_H_
