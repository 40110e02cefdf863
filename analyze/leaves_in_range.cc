#include "analyze/leaves_in_range.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_set.h"

namespace qptr::ir {
namespace {

// Each shape that lies wholly in the range is visited once, and two at each level do not.
void Visit(const Shape& node, int64_t begin, int64_t end, absl::flat_hash_set<const Shape*>& seen,
           LeavesInRange& leaves) {
  const bool is_whole = begin <= 0 && end >= node.extent;
  if (end <= 0 || (begin >= node.extent && !node.open_ended) || node.extent == 0 ||
      (is_whole && !seen.insert(&node).second)) {
    return;
  }
  if (!node.natural) leaves.unit = 1;
  if (node.IsLeaf()) {
    leaves.unit = std::min(leaves.unit, node.scalar_size);
    leaves.largest = std::max(leaves.largest, node.scalar_size);
    if (!HasAtomics(node))
      leaves.largest_without_atomics = std::max(leaves.largest_without_atomics, node.scalar_size);
  } else if (node.element != nullptr) {
    Visit(*node.element, 0, kEndless, seen, leaves);
  }
  for (const Field& field : node.fields)
    Visit(*field.shape, begin - field.offset, Saturate(end - field.offset), seen, leaves);
}

LeavesInRange Visit(const Shape& top, int64_t begin, int64_t end) {
  absl::flat_hash_set<const Shape*> seen;
  LeavesInRange leaves;
  Visit(top, begin, end, seen, leaves);
  return leaves;
}

}  // namespace

LeavesInRange FindLeavesInRange(const Shape& view, const Site& site, const Shape& wanted) {
  const bool is_open = wanted.specialized || std::ranges::any_of(site.terms, &Term::length);
  LeavesInRange leaves =
      Visit(view, site.first, is_open ? kEndless : Saturate(site.last + wanted.extent));
  int64_t unit =
      std::gcd<int64_t>(std::min(leaves.unit, Visit(wanted, 0, kEndless).unit), site.offset);
  for (const Term& term : site.terms) unit = std::gcd<int64_t>(unit, term.stride);
  leaves.unit = static_cast<uint32_t>(unit);
  return leaves;
}

}  // namespace qptr::ir
