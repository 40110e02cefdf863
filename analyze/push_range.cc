#include "analyze/push_range.h"

#include <algorithm>
#include <numeric>

namespace qptr::ir {
namespace {

int64_t FirstOffset(const Shape& block) {
  return block.by_offset.empty() ? 0 : block.fields[block.by_offset.front()].offset;
}

}  // namespace

// A recovered array does not follow a specialization constant in all that it is asked for.
bool PushRange::Holds(const Shape& view) const {
  return end != kEndless && FirstOffset(view) >= begin && view.extent <= end;
}

PushRange PushRangeOf(const Shape* declared, int64_t size) {
  // An untyped variable may be read past its type.
  if (declared == nullptr || declared->extent == 0 ||
      (size > declared->size && !declared->specialized))
    return {0, size == kEndless ? kEndless : RoundUp(std::max<int64_t>(size, 1), 4)};
  return {RoundDown(FirstOffset(*declared), 4),
          declared->open_ended ? kEndless : RoundUp(declared->extent, 4)};
}

std::vector<Site> SitesWithin(PushRange range, Site site, const Shape& shape, bool is_divergent) {
  if (site.IsStatic()) return {site};
  int64_t period = 0;
  for (const Term& term : site.terms) period = std::gcd<int64_t>(period, term.stride);
  // A place that is partly in the range still has bytes to read there.
  const int64_t least = range.begin - shape.extent + 1;
  if (site.first < least) site.first += RoundUp(least - site.first, period);
  if (site.last >= range.end) site.last -= RoundUp(site.last - range.end + 1, period);
  if (!site.IsReachable()) return {};
  if (!is_divergent || (site.last - site.first) / period >= kMostUnrolledScalars) return {site};
  std::vector<Site> places;
  for (int64_t offset = site.first; offset <= site.last; offset += period)
    places.emplace_back(offset, Terms(), shape.extent, kEndless);
  return places;
}

const Shape& WordsOf(PushRange range, Shapes& shapes) {
  const auto count =
      static_cast<uint32_t>(range.end == kEndless ? 0 : (range.end - range.begin) / 4);
  return shapes.Struct({{range.begin, &shapes.Carrier(shapes.Unsigned(4), count)}});
}

}  // namespace qptr::ir
