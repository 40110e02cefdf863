#include "analyze/paths.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace qptr::ir {
namespace {

// A range may reach into the padding at the end of an aggregate though no access does. Its parts
// then decide.
bool Holds(const Shape& node, const Site& site, int64_t extent, bool is_tail) {
  const int64_t end = node.kind >= Shape::kArray ? std::max(node.extent, node.size) : node.extent;
  return site.first >= 0 &&
         (site.last + extent <= end || node.extent == kEndless || (is_tail && node.open_ended));
}

// Whether `term` chooses among the elements of `array`, rather than inside one.
bool Chooses(const Term& term, const Shape& array, bool has_taken) {
  if (term.IsTrivial()) return array.count == 1 && term.stride == array.stride && !has_taken;
  if (term.length != 0 && array.length != 0) {
    return term.length == array.length && term.stride == array.stride && !has_taken;
  }
  if (term.length != 0 && array.element->specialized) return false;
  return term.stride == array.stride || term.stride % array.stride == 0;
}

// The columns of a row-major matrix interleave, so the column comes from the offset within a row.
bool EnterScatteredColumn(Site& site, const Shape& matrix, Terms& taken, int64_t& column) {
  const uint32_t row_stride = matrix.element->stride;
  column = FloorMod(site.offset, row_stride) / matrix.stride;
  int64_t last_column = column;
  Terms left;
  for (const Term& term : site.terms) {
    if (term.stride == matrix.stride && term.count != 0) {
      last_column += term.count - 1;
      taken.push_back(term);
    } else if (term.stride % row_stride == 0) {
      left.push_back(term);
    } else {
      return false;
    }
  }
  site.terms = std::move(left);
  site.offset -= column * matrix.stride;
  site.ResetRange();
  return last_column < matrix.count;
}

// For a part whose number is a constant.
inline bool EnterPart(Path& path, int64_t number, Field part, int64_t extent, bool is_tail) {
  path.rest.Rebase(part.offset);
  if (!Holds(*part.shape, path.rest, extent, is_tail)) {
    path.rest.Rebase(-part.offset);
    return false;
  }
  path.steps.emplace_back(path.node, number, 0U, 0U);
  path.node = part.shape;
  return true;
}

bool EnterMember(Path& path, int64_t extent, bool& is_tail) {
  const Shape& record = *path.node;
  if (record.by_offset.empty()) return false;
  // The last member that starts no later than the site. No step of the search is a branch.
  const uint32_t* member = record.by_offset.data();
  for (size_t left = record.by_offset.size(); left > 1; left -= left / 2) {
    const bool is_later = record.fields[member[left / 2]].offset > path.rest.first;
    member += left / 2 & (static_cast<size_t>(is_later) - 1);
  }
  const Field& field = record.fields[*member];
  is_tail &= member == &record.by_offset.back();
  return field.offset <= path.rest.first && EnterPart(path, *member, field, extent, is_tail);
}

bool EnterSequence(Path& path, int64_t extent) {
  const Shape& sequence = *path.node;
  if (sequence.stride == 0) return false;
  Site& site = path.rest;
  const bool is_scattered =
      sequence.kind == Shape::kMatrix && sequence.matrix.row_major && sequence.element->stride != 0;
  if (site.terms.empty() && !is_scattered) {
    const int64_t start = RoundDown(site.first, sequence.stride);
    return EnterPart(path, start / sequence.stride, {start, sequence.element}, extent, false);
  }
  const auto first_term = static_cast<uint32_t>(path.terms.size());
  Site outside = site;
  int64_t constant = 0;
  bool entered = true;
  if (is_scattered) {
    entered = EnterScatteredColumn(site, sequence, path.terms, constant);
  } else {
    constant = EnterElement(site, sequence, path.terms);
  }
  // An index that is finer than a carrier's words is for whoever shifts them.
  const auto is_finer = [&](const Term& term) { return term.stride % sequence.scalar_size != 0; };
  if (sequence.carrier && std::ranges::any_of(site.terms, is_finer)) entered = false;
  if (!entered || !Holds(*sequence.element, site, extent, false)) {
    path.terms.resize(first_term);
    site = std::move(outside);
    return false;
  }
  const auto taken = static_cast<uint32_t>(path.terms.size()) - first_term;
  path.steps.emplace_back(&sequence, constant, first_term, taken);
  path.node = sequence.element;
  return true;
}

bool MayTake(const Shape& leaf, bool is_whole, Fitting fitting) {
  if (is_whole) return fitting != Fitting::kAtomic || leaf.size >= 4;
  if (fitting == Fitting::kShared || fitting == Fitting::kAtomic) return HasAtomics(leaf);
  return fitting == Fitting::kPieces || (fitting == Fitting::kWords && leaf.size <= 4);
}

bool FitsInWords(const Path& path, int64_t size, Fitting fitting) {
  const Shape& element = *path.node->element;
  const Shape& word = element.IsLeaf() ? element : *element.element;
  int64_t unit = std::gcd(size, path.rest.offset);
  for (const Term& term : path.rest.terms) unit = std::gcd<int64_t>(unit, term.stride);
  return Holds(*path.node, path.rest, size, true) && MayTake(word, unit % word.size == 0, fitting);
}

bool FitsInPieces(const Shape& root, Site site, int64_t size, Fitting fitting) {
  while (size > 0) {
    const Path path = Descend(root, site, 1, nullptr);
    const Shape& node = *path.node;
    if (node.IsWordArray()) return FitsInWords(path, size, fitting);
    if (!node.IsLeaf() || node.has_handle || node.has_bool || !path.rest.IsStatic()) return false;
    const int64_t taken = std::min(size, node.size - path.rest.offset);
    if (taken <= 0 || !MayTake(node, taken == node.size, fitting)) return false;
    // Each piece is found anew, from a range that ends further on.
    const bool may_leave = taken > 1 && (!site.terms.empty() || root.overlapping);
    if (may_leave && Descend(root, site.Part(taken - 1), 1, nullptr).node != &node) return false;
    if (taken == size) break;
    site = site.Part(taken);
    size -= taken;
  }
  return true;
}

// `fuel` ends the walk over a type whose parts are shared so often that it has no useful size.
bool FitsWithin(const Shape& root, const Site& site, const Shape& wanted, Fitting fitting,
                int64_t& fuel) {
  if (wanted.extent == 0) return true;
  const Path path = Descend(root, site, wanted);
  const bool may_be_whole = fitting != Fitting::kAtomic || !wanted.has_narrow;
  if (path.is_exact && may_be_whole) return true;
  // Words hold any value, so running out of fuel leads to words and never to a refusal.
  const bool may_cut =
      fitting == Fitting::kPieces || fitting == Fitting::kShared || fitting == Fitting::kAtomic;
  if (may_cut && path.node->IsWordArray() && !wanted.has_handle &&
      FitsInWords(path, wanted.extent, fitting)) {
    return true;
  }
  if (--fuel < 0) return false;
  if (IsOn(path, wanted) && may_be_whole) return true;
  if (wanted.IsSplittable()) {
    if (wanted.IsSequence() &&
        FitsWithin(root, site.AnyElement(wanted), *wanted.element, fitting, fuel)) {
      return true;
    }
    if (wanted.IsSequence() && (wanted.length != 0 || wanted.scalars > kMostUnrolledScalars))
      return false;
    for (uint32_t number = 0; number < wanted.parts(); ++number) {
      const Field part = wanted.Part(number);
      if (!FitsWithin(root, site.Part(part.offset), *part.shape, fitting, fuel)) return false;
    }
    return true;
  }
  if (wanted.has_handle || fitting == Fitting::kWhole) return false;
  // A leaf or a carrier that holds all the bytes holds each piece.
  const bool is_inside = (path.node->IsLeaf() || path.node->IsWordArray()) && !root.overlapping &&
                         wanted.size == wanted.extent;
  return is_inside ? FitsInPieces(*path.node, path.rest, wanted.size, fitting)
                   : FitsInPieces(root, site, wanted.size, fitting);
}

}  // namespace

Site::Site(int64_t offset, Terms terms, int64_t extent, int64_t allocation_size)
    : offset(offset), terms(std::move(terms)) {
  ResetRange();
  uint32_t period = 0;
  for (const Term& term : this->terms) period = std::gcd(period, term.stride);
  const int64_t greatest = allocation_size == kEndless ? kEndless : allocation_size - extent;
  if (period == 0) {
    if (offset < 0 || offset > greatest) last = first - 1;
    return;
  }
  if (first < 0) first = FloorMod(offset, period);
  if (last > greatest && allocation_size != kEndless)
    last = greatest - FloorMod(greatest - offset, period);
}

Site Site::Part(int64_t bytes) const {
  Site part = *this;
  part.Rebase(-bytes);
  for (Term& term : part.terms) term.lead = Saturate(term.lead + bytes);
  return part;
}

Site Site::AnyElement(const Shape& sequence) const {
  Site element = *this;
  if (sequence.stride == 0) return element;
  element.terms.push_back(
      {.stride = sequence.stride, .count = sequence.count, .length = sequence.length});
  element.last = sequence.count == 0
                     ? kEndless
                     : Saturate(last + SaturatingMultiply(sequence.count - 1, sequence.stride));
  return element;
}

void Site::Rebase(int64_t bytes) {
  offset = Saturate(offset - bytes);
  if (first != -kEndless) first = Saturate(first - bytes);
  if (last != kEndless) last = Saturate(last - bytes);
}

void Site::ResetRange() {
  first = last = offset;
  for (const Term& term : terms) {
    if (term.is_step) first = -kEndless;
    last = term.count == 0 ? kEndless
                           : Saturate(last + SaturatingMultiply(term.count - 1, term.stride));
  }
}

bool Path::IsDirect() const {
  return std::ranges::all_of(steps, [&](const PathStep& step) {
    return step.term_count == 0 || (step.term_count == 1 && step.constant == 0 &&
                                    terms[step.first_term].stride == step.container->stride);
  });
}

int64_t EnterElement(Site& site, const Shape& array, Terms& taken) {
  const size_t taken_before = taken.size();
  size_t left = 0;
  for (const Term& term : site.terms) {
    if (Chooses(term, array, taken.size() > taken_before)) {
      taken.push_back(term);
    } else {
      site.terms[left++] = term;
    }
  }
  while (site.terms.size() > left) site.terms.pop_back();
  const bool is_dynamic = taken.size() > taken_before;
  const int64_t start = RoundDown(is_dynamic ? site.offset : site.first, array.stride);
  site.Rebase(start);
  if (is_dynamic) site.ResetRange();
  return start / array.stride;
}

Path Descend(const Shape& root, const Site& site, int64_t extent, const Shape* wanted) {
  Path path{.node = &root, .rest = site};
  bool is_tail = true;
  if (!Holds(root, path.rest, extent, is_tail)) return path;
  while (true) {
    const Shape& node = *path.node;
    if (wanted != nullptr && Congruent(node, *wanted) && path.rest.offset == 0 &&
        path.rest.IsStatic()) {
      path.is_exact = true;
      return path;
    }
    if (node.IsLeaf()) return path;
    if (node.kind == Shape::kStruct ? !EnterMember(path, extent, is_tail)
                                    : !EnterSequence(path, extent)) {
      return path;
    }
    is_tail &= node.kind == Shape::kStruct;
  }
}

bool IsOn(const Path& path, const Shape& scalar) {
  const Shape& leaf = *path.node;
  return (scalar.IsLeaf() || scalar.IsWordPair()) && !scalar.has_handle && leaf.IsLeaf() &&
         leaf.size == scalar.extent && !leaf.has_bool && !leaf.has_handle && path.rest.IsStatic() &&
         path.rest.offset == 0;
}

bool Fits(const Shape& root, const Site& site, const Shape& wanted, Fitting fitting) {
  int64_t fuel = 1 << 18;
  return FitsWithin(root, site, wanted, fitting, fuel);
}

}  // namespace qptr::ir
