#include "analyze/recovery.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace qptr::ir {
namespace {

using Demands = std::vector<Demand>;
using Cluster = std::span<const Demand>;

constexpr int kMaxDepth = 600;
constexpr size_t kMostMembers = 16383;  // That SPIR-V allows in a struct.

// A field, or a range of bytes that waits for a carrier.
struct Piece {
  int64_t begin;
  int64_t end;
  const Shape* shape = nullptr;
  bool is_indexed = true;  // A carrier has to be an array.
  uint32_t word_size = 4;
};

using Pieces = absl::InlinedVector<Piece, 8>;

const Term* OutermostTerm(const Demand& demand) {
  const Terms& terms = demand.site.terms;
  return terms.empty() ? nullptr : &*std::ranges::max_element(terms, {}, &Term::stride);
}

int64_t ByteEnd(const Demand& demand) { return Saturate(demand.site.last + demand.shape->extent); }

// The bytes that a demand claims: those of the whole array, if it indexes one.
int64_t Begin(const Demand& demand) {
  const Term* term = OutermostTerm(demand);
  if (term == nullptr) return demand.site.first;
  return std::max<int64_t>(demand.site.first - FloorMod(term->lead, term->stride), 0);
}

int64_t End(const Demand& demand) {
  const Term* term = OutermostTerm(demand);
  const int64_t begin = Begin(demand);
  return term == nullptr ? ByteEnd(demand)
                         : Saturate(begin + RoundUp(ByteEnd(demand) - begin, term->stride));
}

// Demands that begin at one byte stay in order. They are large, so only their numbers are sorted.
void SortByBegin(Demands& demands) {
  if (std::ranges::is_sorted(demands, {}, Begin)) return;
  absl::InlinedVector<std::pair<int64_t, size_t>, 32> order;
  order.reserve(demands.size());
  for (const Demand& demand : demands) order.emplace_back(Begin(demand), order.size());
  std::ranges::sort(order);
  Demands sorted;
  sorted.reserve(demands.size());
  for (const auto& [begin, number] : order) sorted.push_back(std::move(demands[number]));
  demands = std::move(sorted);
}

bool IsBreakable(const Demand& demand) {
  return demand.kind == Demand::kOptional ||
         (demand.kind == Demand::kPlain && demand.shape->IsSplittable());
}

// Among demands of one extent, the one whose type the others can best be converted from.
auto Preference(const Demand& demand) {
  const Shape& shape = *demand.shape;
  return std::tuple(shape.extent, shape.depth, demand.kind == Demand::kExact,
                    shape.kind == Shape::kPointer, shape.is_slot, shape.kind == Shape::kInteger,
                    !shape.has_bool);
}

uint32_t WordSize(Cluster demands) {
  const bool has_wide_atomic = std::ranges::any_of(demands, [](const Demand& demand) {
    return demand.kind == Demand::kExact && demand.shape->IsLeaf() && demand.shape->size == 8 &&
           demand.shape->kind == Shape::kInteger;
  });
  return has_wide_atomic ? 8 : 4;
}

const Shape& WordArray(Shapes& shapes, const LayoutRules& rules, int64_t size, uint32_t word_size) {
  const Shape& word = shapes.Unsigned(word_size);
  const Shape& element =
      rules.carrier_size() > word_size ? shapes.Vector(word, 16 / word_size) : word;
  const int64_t count = RoundUp(std::max<int64_t>(size, 1), element.size) / element.size;
  const bool is_runtime = count > std::numeric_limits<int32_t>::max();
  return shapes.Carrier(element, is_runtime ? 0 : static_cast<uint32_t>(count));
}

class Recovery {
 public:
  Recovery(Shapes& shapes, LayoutRules& rules, const RecoveryOptions& options, size_t demands)
      : shapes_(shapes),
        rules_(rules),
        options_(options),
        fuel_((1 << 20) + 64 * static_cast<int64_t>(demands)) {}

  std::vector<Field> Fields(Demands demands, int64_t size) {
    for (Demand& demand : demands) demand.shape = Storable(demand.shape);
    const uint32_t word_size = WordSize(demands);
    Pieces pieces;
    AddPieces(std::move(demands), size, kEndless, pieces);
    std::vector<Field> fields = Assemble(pieces);
    if (fields.size() <= kMostMembers) return fields;
    if (options_.carriers) {
      const int64_t end = std::ranges::max(pieces, {}, &Piece::end).end;
      return Assemble({{.begin = 0, .end = end, .word_size = word_size}});
    }
    fields.resize(kMostMembers);
    return fields;
  }

 private:
  // What stands for a leaf that the class cannot hold, such as a bool in a buffer.
  const Shape* Storable(const Shape* shape) {
    if (!shape->IsLeaf() || shape->has_handle || rules_.Allows(*shape)) return shape;
    return &shapes_.Unsigned(shape->scalar_size);
  }

  void Break(const Demand& demand, Demands& parts) {
    const Shape& shape = *demand.shape;
    if (demand.kind == Demand::kOptional) return;
    if (shape.kind == Shape::kArray) {
      parts.push_back({demand.site.AnyElement(shape), Storable(shape.element)});
      return;
    }
    for (uint32_t number = 0; number < shape.parts() && --fuel_ > 0; ++number) {
      const Field part = shape.Part(number);
      if (part.shape->extent > 0)
        parts.push_back({demand.site.Part(part.offset), Storable(part.shape)});
    }
  }

  template <typename Predicate>
  Demands BreakIf(Cluster demands, Predicate chosen) {
    Demands parts;
    for (const Demand& demand : demands) {
      if (IsBreakable(demand) && chosen(demand)) {
        Break(demand, parts);
      } else {
        parts.push_back(demand);
      }
    }
    return parts;
  }

  // Cuts `demands` into clusters. They lie within `size`, and the next field starts at `next`.
  void AddPieces(Demands demands, int64_t size, int64_t next, Pieces& pieces) {
    fuel_ -= static_cast<int64_t>(demands.size());
    SortByBegin(demands);
    ++depth_;
    for (auto first = demands.begin(); first != demands.end();) {
      int64_t end = End(*first);
      auto last = first + 1;
      for (; last != demands.end() && Begin(*last) < end; ++last) end = std::max(end, End(*last));
      const Piece range{Begin(*first), std::min(end, size)};
      AddCluster(Cluster(first, last), range, size, last == demands.end() ? next : Begin(*last),
                 pieces);
      first = last;
    }
    --depth_;
  }

  void AddCluster(Cluster cluster, Piece range, int64_t size, int64_t next, Pieces& pieces) {
    range.word_size = WordSize(cluster);
    if (fuel_ <= 0 || depth_ > kMaxDepth) return pieces.push_back(range);
    const Demand* cover = FindCover(cluster);
    if (cover != nullptr && Serves(*cover, cluster, next)) {
      return pieces.push_back({cover->site.offset, ByteEnd(*cover), cover->shape});
    }
    range.is_indexed = std::ranges::any_of(cluster, OutermostTerm);
    const bool breaks_cover = cover != nullptr && IsBreakable(*cover);
    if (breaks_cover || (!range.is_indexed && std::ranges::any_of(cluster, IsBreakable))) {
      const auto is_in_the_way = [&](const Demand& demand) {
        return !breaks_cover ||
               (demand.site.terms.empty() && demand.shape->extent == cover->shape->extent);
      };
      return AddPieces(BreakIf(cluster, is_in_the_way), size, next, pieces);
    }
    if (range.is_indexed) {
      range.shape = FindArray(cluster, range.begin);
      if (range.shape == nullptr && !scalars_only_ && fuel_ > 0) {
        scalars_only_ = true;
        range.shape = FindArray(cluster, range.begin);
        scalars_only_ = false;
      }
    }
    pieces.push_back(range);
  }

  // The access at a fixed place whose bytes include those of all the others.
  static const Demand* FindCover(Cluster cluster) {
    const Demand* best = nullptr;
    for (const Demand& demand : cluster) {
      if (!demand.site.terms.empty() || demand.kind == Demand::kRoom) continue;
      if (best == nullptr || Preference(demand) > Preference(*best)) best = &demand;
    }
    const bool covers =
        best != nullptr && std::ranges::all_of(cluster, [&](const Demand& demand) {
          return demand.site.first >= best->site.offset && ByteEnd(demand) <= ByteEnd(*best);
        });
    return covers ? best : nullptr;
  }

  bool Serves(const Demand& cover, Cluster cluster, int64_t next) {
    const Field field{cover.site.offset, cover.shape};
    if (!rules_.Allows(*field.shape, field.offset) || rules_.End(field) > next ||
        (scalars_only_ && IsBreakable(cover))) {
      return false;
    }
    return std::ranges::all_of(cluster, [&](const Demand& demand) {
      if (demand.kind == Demand::kOptional || demand.kind == Demand::kRoom) return true;
      // It lies within the cover, so at the same place.
      if (demand.shape == cover.shape && demand.site.terms.empty()) return true;
      Site site = demand.site;
      site.Rebase(field.offset);
      const bool is_exact = demand.kind == Demand::kExact && !cover.shape->IsLeaf();
      return is_exact ? Descend(*field.shape, site, *demand.shape).is_exact
                      : Fits(*field.shape, site, *demand.shape, Fitting::kWhole);
    });
  }

  // Starts with the largest stride, which is the outermost array's, and lowers it to a common
  // divisor whenever an index crosses from one element to the next.
  const Shape* FindArray(Cluster cluster, int64_t begin) {
    Shape array;
    array.element = &shapes_.Unsigned(4);
    int64_t end = begin;
    for (const Demand& demand : cluster) {
      end = std::max(end, ByteEnd(demand));
      const Term* term = OutermostTerm(demand);
      if (term != nullptr && term->stride > array.stride) {
        array.stride = term->stride;
        array.length = Begin(demand) == begin ? term->length : 0;
      }
    }
    Demands retried;
    while (fuel_ > 0) {
      const int64_t count = RoundUp(end - begin, array.stride) / array.stride;
      array.count = end == kEndless || count > std::numeric_limits<int32_t>::max()
                        ? 0
                        : static_cast<uint32_t>(count);
      if (array.count == 0) array.length = 0;
      Demands inner;
      Demands outer;  // For the next try, and so empty for as long as all is settled.
      inner.reserve(cluster.size());
      const uint32_t stride = array.stride;
      bool is_settled = true;
      for (const Demand& demand : cluster) {
        --fuel_;
        Demand moved = demand;
        moved.site.Rebase(begin);
        Terms taken;
        EnterElement(moved.site, array, taken);
        if (moved.site.first >= 0 && ByteEnd(moved) <= array.stride) {
          if (demand.kind != Demand::kRoom) inner.push_back(std::move(moved));
          if (!is_settled) outer.push_back(demand);
          continue;
        }
        if (moved.site.IsStatic() && !IsBreakable(demand)) return nullptr;
        if (std::exchange(is_settled, false)) outer.assign(cluster.data(), &demand);
        if (moved.site.IsStatic()) {
          Break(demand, outer);
          continue;
        }
        for (const Term& term : moved.site.terms)
          array.stride = std::gcd(array.stride, term.stride);
        if (array.stride == stride) return nullptr;
        array.length = 0;
        outer.push_back(demand);
      }
      if (is_settled) return MakeArray(array, std::move(inner), begin);
      retried = std::move(outer);
      cluster = retried;
    }
    return nullptr;
  }

  const Shape* MakeArray(const Shape& array, Demands inner, int64_t begin) {
    if (inner.empty()) {
      inner.push_back({Site(), &shapes_.Unsigned(std::gcd(array.stride, 4U))});
    }
    const std::vector<Field> fields = Fields(std::move(inner), array.stride);
    if (fields.empty()) return nullptr;
    const bool is_bare = fields.size() == 1 && fields[0].offset == 0;
    const Shape& element = is_bare ? *fields[0].shape : shapes_.Struct(fields);
    const bool misplaces_words = element.has_carrier && (begin % 4 != 0 || array.stride % 4 != 0);
    if (element.extent > array.stride || misplaces_words) return nullptr;
    const Shape& made = shapes_.Array(element, array.count, array.stride, array.length);
    return rules_.Allows(made, begin) ? &made : nullptr;
  }

  // Widens a carrier to whole words.
  void Align(Piece& carrier) const {
    const int64_t unit =
        std::max(carrier.is_indexed ? rules_.carrier_size() : 4, carrier.word_size);
    carrier.begin = RoundDown(carrier.begin, unit);
    carrier.end = Saturate(RoundUp(carrier.end, unit));
  }

  // Merges pieces that collide into carriers. Each merge removes a piece, so this is linear.
  std::vector<Field> Assemble(const Pieces& pieces) {
    Pieces settled;
    settled.reserve(pieces.size());
    for (Piece piece : pieces) {
      if (piece.shape == nullptr && !options_.carriers) continue;
      if (piece.shape == nullptr) {
        Align(piece);
      } else {
        piece.end = rules_.End({piece.begin, piece.shape});
        piece.is_indexed = !piece.shape->IsLeaf();
      }
      if (!options_.carriers && !settled.empty() && settled.back().end > piece.begin) continue;
      while (!settled.empty() && settled.back().end > piece.begin) {
        const Piece& before = settled.back();
        piece = {std::min(before.begin, piece.begin), std::max(before.end, piece.end), nullptr,
                 before.is_indexed || piece.is_indexed,
                 std::max(before.word_size, piece.word_size)};
        Align(piece);
        settled.pop_back();
      }
      settled.push_back(piece);
    }
    std::vector<Field> fields;
    fields.reserve(settled.size());
    for (const Piece& piece : settled) {
      const int64_t size = piece.end - piece.begin;
      if (piece.shape != nullptr) {
        fields.push_back({piece.begin, piece.shape});
      } else if (piece.is_indexed || size > 4 * kMostUnrolledScalars) {
        fields.push_back({piece.begin, &WordArray(shapes_, rules_, size, piece.word_size)});
      } else {
        for (int64_t offset = piece.begin; offset < piece.end; offset += piece.word_size) {
          fields.push_back({offset, &shapes_.CarrierWord(piece.word_size)});
        }
      }
    }
    return fields;
  }

  Shapes& shapes_;
  LayoutRules& rules_;
  const RecoveryOptions& options_;
  int64_t fuel_;
  int depth_ = 0;
  bool scalars_only_ = false;  // The second try at an array, whose vectors did not fit the rules.
};

}  // namespace

bool Demand::Equals(const Demand& other) const {
  const auto key = [](const Term& term) {
    return std::tie(term.stride, term.count, term.length, term.is_step, term.lead);
  };
  return shape == other.shape && kind == other.kind && site.offset == other.site.offset &&
         site.first == other.site.first && site.last == other.site.last &&
         std::ranges::equal(site.terms, other.site.terms, {}, key, key);
}

const Shape& Recover(Shapes& shapes, LayoutRules& rules, std::vector<Demand> demands,
                     const RecoveryOptions& options) {
  Recovery recovery(shapes, rules, options, demands.size());
  const std::vector<Field> fields = recovery.Fields(std::move(demands), options.size);
  const bool is_one_struct =
      fields.size() == 1 && fields[0].offset == 0 && fields[0].shape->kind == Shape::kStruct;
  return is_one_struct ? *fields[0].shape : shapes.Struct(fields);
}

const Shape& AllWords(Shapes& shapes, const LayoutRules& rules, int64_t size, uint32_t word_size) {
  return shapes.Struct({{0, &WordArray(shapes, rules, size, word_size)}});
}

}  // namespace qptr::ir
