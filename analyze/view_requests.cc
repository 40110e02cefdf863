#include "analyze/view_requests.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "analyze/halves.h"
#include "qptr/huge_pages.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

bool IsHuge(const Shape& shape) {
  return shape.IsSplittable() && shape.unrolled > 4 * kMostUnrolledScalars;
}

// All that the plan for a load or a store at a constant offset depends on.
struct Likeness {
  bool operator==(const Likeness&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Likeness& key) {
    return Hash::combine(std::move(hash), uint64_t{key.shape} << 32 | key.slot_type,
                         (key.offset * 2 + key.writes) ^ int64_t{key.alignment} << 30);
  }

  int64_t offset;
  uint32_t shape;
  Id slot_type;
  uint32_t alignment;
  bool is_slot;
  bool writes;
  bool is_contended;
};

bool GivesLength(const Shape& view, const ViewRequest& request) {
  const auto [start, array] = TailOf(view);
  if (!array->IsRuntimeArray() || array->stride == 0) return false;
  // A buffer is whole words, so an array of words tells its size exactly.
  if (4 % array->stride == 0 && start % array->stride == 0) return true;
  return request.site.IsStatic() && request.length_stride % array->stride == 0 &&
         (request.site.offset - start) % array->stride == 0;
}

// Vectors and matrices may have any index.
bool IndexesNoArray(const Shape& view, const ViewRequest& request) {
  const Path path = Descend(view, request.site, *request.shape);
  for (const PathStep& step : path.steps) {
    if (step.container->kind != Shape::kArray) continue;
    for (const Term& term : std::span(path.terms).subspan(step.first_term, step.term_count)) {
      if (std::ranges::count(request.divergent, term.source, &Term::source) != 0) return false;
    }
  }
  return path.is_exact || IsOn(path, *request.shape);
}

}  // namespace

ViewRequests::ViewRequests(const Module& module, Layouts& layouts, const Allocation& allocation,
                           std::vector<Plan>& plans)
    : module_(module),
      layouts_(layouts),
      shapes_(layouts.shapes()),
      allocation_(allocation),
      rules_(*allocation.rules) {
  Gather(plans);
}

bool ViewRequests::HasManyViews() const {
  const StorageClass storage = allocation_.root.storage;
  const bool is_single = allocation_.is_reached_through_parameter ||
                         storage == StorageClass::PushConstant ||
                         storage == StorageClass::ShaderRecordBufferKHR;
  return rules_.is_explicit() && !allocation_.root.is_fixed &&
         (allocation_.is_untyped || !is_single);
}

void ViewRequests::Gather(std::vector<Plan>& plans) {
  constexpr size_t kUsualRequests = 96;
  const size_t accesses = allocation_.accesses.size();
  const size_t expected = std::min(accesses, kUsualRequests);
  // Requests are large, and in a huge module too many to move again and again.
  ReserveHuge(requests_, (accesses > kCachedCode ? accesses : expected) + 1);
  askers_.reserve(accesses);
  absl::flat_hash_map<Likeness, uint32_t> alike;
  // Who shares an output depends on the stage, and so on the place in the code.
  const bool may_repeat = accesses > 1 && allocation_.root.storage != StorageClass::Output;
  for (const uint32_t position :
       FetchedAhead(module_, allocation_.accesses, layouts_.places().table())) {
    const Instruction& instruction = module_.code[position];
    const Access access = AsAccess(module_, instruction);
    const bool is_length = access.kind == Access::kLength;
    const Shape& shape = is_length ? shapes_.Unsigned(1) : shapes_.Of(access);
    Place place = layouts_.places().Of(access.pointer);
    Site site(place.offset, std::move(place.terms), shape.extent, allocation_.size);
    if (shape.extent == 0 && access.kind == Access::kTyped && site.IsStatic()) continue;
    if (!site.IsReachable() || shape.extent == 0) {
      // Bytes past a handle are not out of bounds: it has none.
      const bool has_handle = allocation_.is_kept && allocation_.views[0]->has_handle;
      const bool refuses =
          access.kind > Access::kAtomic || (has_handle && !shape.has_handle && shape.extent > 0);
      plans.push_back({position, refuses ? Plan::kRefuse : Plan::kDrop});
      continue;
    }
    const bool is_whole =
        !IsHuge(shape) ||
        (allocation_.is_kept && Descend(*allocation_.views[0], site, shape).is_exact) ||
        ((!allocation_.is_kept || HasManyViews()) && rules_.Allows(shape, site.first));
    if (!is_whole && !layouts_.MaySplit(shape)) {
      plans.push_back({position, Plan::kTooLarge});
      continue;
    }
    const bool moves_value = access.kind <= Access::kStore;
    const Shape& stored =
        moves_value ? layouts_.regions().ShapeToStore(instruction, access, rules_.is_explicit())
                    : shape;
    const bool is_contended = rules_.is_explicit() && layouts_.IsContended(position);
    askers_.push_back({position, static_cast<uint32_t>(requests_.size())});
    if (may_repeat && moves_value && site.terms.empty() && (access.flags & kRunAccess) == 0) {
      if (alike.empty()) alike.reserve(expected);
      const auto [first, is_new] =
          alike.try_emplace({site.offset, shape.index, stored.type, access.memory.alignment,
                             stored.is_slot, access.writes, is_contended},
                            askers_.back().request);
      askers_.back().request = first->second;
      if (!is_new) continue;
    }
    requests_.push_back({position, access, &shape, &stored, std::move(site),
                         is_length ? std::max(as::QLength(instruction).stride(), 1U) : 0});
    ViewRequest& request = requests_.back();
    if (allocation_.root.storage == StorageClass::PushConstant)
      request.divergent = layouts_.DivergentTerms(allocation_, request.site);
    request.is_contended = is_contended;
    has_narrow_store_ |= access.writes && shape.has_narrow;
    if (access.kind == Access::kAtomic && request.site.IsStatic())
      fixed_atomics_.emplace(request.site.offset, shape.size);
  }
  // Any variable of a group may have an initializer, and they all have this type.
  if (!allocation_.is_initialized || allocation_.root.declared == 0 || rules_.is_explicit()) return;
  const Shape& whole = shapes_.Of(allocation_.root.declared);
  requests_.push_back(
      {std::nullopt, {.kind = Access::kStore, .writes = true}, &whole, &whole, Site()});
}

Site ViewRequests::Reach(const ViewRequest& request) const {
  const Shape& shape = *request.shape;
  uint32_t stride = request.length_stride;
  if (stride == 0) {
    const Terms& indices = request.site.terms;
    const bool names_array =
        !indices.empty() && indices.back().lead == 0 && indices.back().stride >= shape.extent;
    if ((request.access.flags & kRunAccess) == 0 || names_array) return request.site;
    stride = static_cast<uint32_t>(shape.size);
    if (!rules_.Allows(shapes_.Array(shape, 2, stride))) stride = std::bit_ceil(stride);
  }
  Terms terms = request.site.terms;
  terms.push_back({.stride = stride});
  return Site(request.site.offset, terms, request.shape->extent, allocation_.size);
}

bool ViewRequests::IsSharedOutput(const ViewRequest& request) const {
  return allocation_.root.storage == StorageClass::Output && request.position &&
         layouts_.stages().SharesOutputs(*request.position);
}

// Where there can be no other view, an atomic may become a loop on the carrier's word. Atomics of
// two widths that surely meet are not atomic to each other in the input, and have no meaning.
bool ViewRequests::FitsInWiderWord(const Shape& view, const ViewRequest& request) const {
  const Site& site = request.site;
  const int64_t size = request.shape->size;
  const Shape& word = *Descend(view, site, 1, nullptr).node;
  const auto is_aligned = [&](const Term& term) { return term.stride % size == 0; };
  const bool is_in_word = word.IsLeaf() ? HasAtomics(word) : word.IsWordArray();
  if ((HasManyViews() && !IsNarrowAtomic(request.access, *request.shape)) ||
      !request.shape->IsLeaf() || !is_in_word || word.scalar_size <= size ||
      site.offset % size != 0 || !std::ranges::all_of(site.terms, is_aligned) ||
      !Fits(view, site, *request.shape, Fitting::kShared)) {
    return false;
  }
  for (int64_t wider = 2 * size; wider <= 8 && site.IsStatic(); wider *= 2) {
    if (fixed_atomics_.contains(std::pair(RoundDown(site.offset, wider), wider))) return false;
  }
  return true;
}

bool ViewRequests::Serves(const Shape& view, const ViewRequest& request, bool in_pieces) const {
  const Access& access = request.access;
  const Shape& shape = *request.shape;
  if (access.kind == Access::kLength) return GivesLength(view, request);
  if (access.kind <= Access::kStore) {
    if (request.IsDivergent()) return IndexesNoArray(view, request);
    if (request.is_contended) return Fits(view, request.site, shape, Fitting::kAtomic);
    if (access.writes && IsSharedOutput(request))
      return Fits(view, request.site, shape, Fitting::kLeaves);
    if (!allocation_.root.is_fixed && ConvertsHalves(module_, view, request.site, shape))
      return false;
    const bool is_shared = allocation_.is_shared && access.writes;
    return Fits(view, request.site, shape,
                !in_pieces  ? Fitting::kWhole
                : is_shared ? Fitting::kShared
                            : Fitting::kPieces);
  }
  if (IsNarrowAtomic(access, shape)) return FitsInWiderWord(view, request);
  const bool is_declared = allocation_.is_kept && &view == allocation_.views[0];
  const Path path = Descend(view, is_declared ? request.site : Reach(request), shape);
  if (path.is_exact) return true;
  if (access.kind == Access::kAtomic && FitsInWiderWord(view, request)) return true;
  // Where there can be no other view, a float atomic becomes a loop on an integer.
  const bool converts = shape.kind == Shape::kInteger || !rules_.is_explicit();
  return access.kind == Access::kAtomic && converts && IsOn(path, shape) &&
         path.node->kind == Shape::kInteger;
}

// A view is better than splitting a huge value, and with untyped pointers it costs nothing.
bool ViewRequests::PrefersOwnType(const ViewRequest& request) const {
  return (allocation_.is_untyped || IsHuge(*request.shape)) &&
         request.access.kind <= Access::kStore && rules_.Allows(*request.shape, request.site.first);
}

// A narrow store that the class allows is better off in a view of its own than with atomics. So
// is a load beside it, which would contend with it for the word.
bool ViewRequests::PrefersOwnLeaves(const ViewRequest& request) const {
  const Shape& shape = *request.shape;
  const bool is_aligned =
      request.access.memory.alignment == 0 || request.access.memory.alignment >= shape.scalar_size;
  return has_narrow_store_ && shape.scalar_size < 4 && is_aligned && rules_.Allows(shape);
}

// A kernel's scalar or vector of several words is better off as an element of an array of its like
// than put together from a carrier, unless the view would make a restricted buffer Aliased.
bool ViewRequests::PrefersOwnArray(const ViewRequest& request) const {
  const Root& root = allocation_.root;
  const Shape& shape = *request.shape;
  const bool has_several_words = shape.kind <= Shape::kVector && !shape.has_narrow &&
                                 !shape.has_pointer && !shape.has_bool && !shape.has_handle &&
                                 (shape.extent == 8 || shape.extent == 16);
  if (!has_several_words || request.access.kind > Access::kStore || request.is_contended)
    return false;
  const auto is_aligned = [&](const Term& term) { return term.stride % shape.extent == 0; };
  return module_.HasFlatPointers() && root.IsStorageBuffer() && allocation_.size == kEndless &&
         !module_.Has(root.id, Decoration::Restrict) && request.site.offset % shape.extent == 0 &&
         std::ranges::all_of(request.site.terms, is_aligned) && rules_.Allows(shape);
}

}  // namespace qptr::ir
