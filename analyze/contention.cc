#include "analyze/contention.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "analyze/paths.h"
#include "qptr/id_map.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

// Memory in which equal offsets are equal bytes.
struct Space {
  enum Kind : uint8_t { kOwn, kWorkgroupBlocks, kBinding, kAnywhere };

  bool MayBeInOthers() const { return kind >= kBinding; }
  auto operator<=>(const Space&) const = default;

  Kind kind = kAnywhere;
  uint64_t number = 0;
};

// An access to parts of words.
struct Touch {
  uint32_t position = 0;
  const Allocation* allocation = nullptr;  // Null behind an address.
  const Plan* plan = nullptr;
  Space space = {};
  int64_t begin = 0;  // The words that it may touch, in bytes.
  int64_t end = 1;
  int64_t offset = 0;  // Where it starts, but for a multiple of the period.
  int64_t period = 0;
  int64_t extent = 0;
  uint32_t word = 4;
  bool writes = false;
  bool cuts = false;
};

class ContentionFinder {
 public:
  ContentionFinder(const Module& module, Layouts& layouts, std::span<const Plan> plans,
                   bool everywhere)
      : module_(module),
        layouts_(layouts),
        shapes_(layouts.shapes()),
        plans_(plans),
        everywhere_(everywhere) {}

  Contention Run(std::span<const uint32_t> through_addresses) {
    for (const uint32_t position : through_addresses) AddAddress(position);
    if (std::ranges::none_of(plans_, &Plan::cut) && std::ranges::none_of(touches_, &Touch::cuts))
      return {};
    plan_numbers_.resize(module_.code.size());
    for (const Plan& plan : plans_) {
      plan_numbers_[plan.position] = static_cast<uint32_t>(&plan - plans_.data() + 1);
      if (plan.cut != 8) continue;
      const Id pointer = as::PointerUse(module_.code[plan.position]).pointer();
      wide_.insert(Family(SpaceOf(*layouts_.AllocationOf(layouts_.places().Base(pointer)))));
    }
    for (const Allocation& allocation : layouts_.allocations()) {
      const Root& root = allocation.root;
      if (!allocation.is_shared || (IsBufferClass(root.storage) && !root.IsStorageBuffer()))
        continue;
      const Space space = SpaceOf(allocation);
      const uint32_t word = everywhere_ || wide_.contains(Family(space)) ? 8 : 4;
      if (touches_.empty()) touches_.reserve(allocation.accesses.size());
      for (const uint32_t position :
           FetchedAhead(module_, allocation.accesses, layouts_.places().table()))
        Add(allocation, space, word, position);
    }
    MergeAliases();
    if (!std::ranges::is_sorted(touches_, {}, &Touch::space))
      std::ranges::sort(touches_, {}, &Touch::space);
    for (auto first = touches_.begin(); first != touches_.end();) {
      const auto last = std::ranges::upper_bound(touches_, first->space, {}, &Touch::space);
      Cluster({first, last}, /*within_period=*/false);
      first = last;
    }
    return std::move(result_);
  }

 private:
  Space SpaceOf(const Allocation& allocation) const {
    const Root& root = allocation.root;
    if (root.storage == StorageClass::Workgroup && allocation.flavor == Flavor::kExplicit)
      return {Space::kWorkgroupBlocks};
    if (module_.Def(root.id).op == Op::QHeapBuffer) return {};
    const bool is_aliased = module_.Has(root.id, Decoration::Aliased) ||
                            (root.declared != 0 && (shapes_.Of(root.declared).qualifiers &
                                                    QualifiersOf(Decoration::Aliased)) != 0);
    if (!is_aliased || !root.IsStorageBuffer()) return {Space::kOwn, root.id};
    const auto binding = module_.Find(root.id, Decoration::Binding);
    if (!binding || root.is_descriptor_array) return {};
    const uint64_t set = module_.Find(root.id, Decoration::DescriptorSet).value_or(0);
    return {Space::kBinding, set << 32 | *binding};
  }

  static std::pair<uint8_t, uint64_t> Family(Space space) {
    if (space.MayBeInOthers()) space = {};
    return {space.kind, space.number};
  }

  const Plan* PlanAt(uint32_t position) const {
    return plan_numbers_[position] != 0 ? &plans_[plan_numbers_[position] - 1] : nullptr;
  }

  Site SiteOf(const Allocation& allocation, const Access& access) const {
    Place place = layouts_.places().Of(access.pointer);
    return Site(place.offset, std::move(place.terms), shapes_.Of(access).extent, allocation.size);
  }

  void Add(const Allocation& allocation, Space space, uint32_t word, uint32_t position) {
    const Access access = AsAccess(module_, module_.code[position]);
    const Plan* plan = PlanAt(position);
    if (access.kind > Access::kStore ||
        (plan != nullptr && (plan->action == Plan::kDrop || plan->action >= Plan::kRefuse))) {
      return;
    }
    const Shape& shape = shapes_.Of(access);
    const Site site = SiteOf(allocation, access);
    Touch touch{position, &allocation, plan, space};
    touch.word = word;
    for (const Term& term : site.terms) touch.period = std::gcd<int64_t>(touch.period, term.stride);
    touch.cuts = plan != nullptr && plan->cut != 0;
    const bool has_whole_words =
        (shape.bytes == shape.extent && FloorMod(shape.extent, word) == 0) ||
        (word == 4 && !shape.has_narrow && shape.natural);
    if (!touch.cuts && has_whole_words && FloorMod(site.offset | touch.period, word) == 0) return;
    // The range is that of the default lengths.
    const bool is_open = shape.specialized || std::ranges::any_of(site.terms, &Term::length);
    touch.begin = RoundDown(site.first, touch.word);
    touch.end = is_open ? kEndless : RoundUp(site.last + shape.extent, touch.word);
    touch.offset = site.offset;
    touch.extent = shape.specialized ? kEndless : shape.extent;
    touch.writes = access.writes;
    touches_.push_back(touch);
  }

  // Whether some leaf has no access of its own size behind an address.
  bool HasLeafInWord(const Shape& shape) {
    if (!shape.has_narrow) return false;
    if (shape.IsLeaf()) {
      return !layouts_.address_rules().Allows(shape) &&
             !HasNarrowAddressAccess(module_, layouts_, shape.scalar_size);
    }
    if (shape.element != nullptr) return HasLeafInWord(*shape.element);
    if (const uint8_t* known = has_leaf_in_word_.Find(shape.index)) return *known != 0;
    const bool has = std::ranges::any_of(
        shape.fields, [&](const Field& field) { return HasLeafInWord(*field.shape); });
    has_leaf_in_word_[shape.index] = has ? 1 : 0;
    return has;
  }

  void AddAddress(uint32_t position) {
    const Access access = AsAccess(module_, module_.code[position]);
    if (access.kind > Access::kStore) return;
    const Shape& shape = shapes_.Of(access);
    if (shape.extent == 0 || !MayWritePartOfWord(shape, access)) return;
    const uint32_t alignment = shape.natural ? PromisedAlignment(shape, access) : 1;
    const bool is_misaligned = alignment < std::min(shape.scalar_size, 4U) &&
                               (alignment == 1 || !HasNarrowAddressAccess(module_, layouts_, 2));
    touches_.push_back({.position = position,
                        .writes = access.writes,
                        .cuts = (is_misaligned || HasLeafInWord(shape)) &&
                                !HasNarrowAddressAccess(module_, layouts_, 1)});
  }

  // Unless all that may alias is on one binding, any of its words may be any other.
  void MergeAliases() {
    const auto aliases = [](const Touch& touch) { return touch.space.MayBeInOthers(); };
    const auto first = std::ranges::find_if(touches_, aliases);
    const bool is_one_binding = std::ranges::all_of(touches_, [&](const Touch& touch) {
      return !aliases(touch) ||
             (touch.space == first->space && touch.space.kind == Space::kBinding);
    });
    for (Touch& touch : touches_) {
      if (is_one_binding || !aliases(touch)) continue;
      touch.space = {};
      touch.begin = touch.period = 0;
      touch.end = 1;
    }
  }

  // Replaces each range by its place within the period that all have in common, if that tells
  // words apart: the members of an array's elements then fall into clusters of their own.
  static bool FoldByPeriod(std::span<Touch> touches) {
    int64_t period = 0;
    for (const Touch& touch : touches) period = std::gcd(period, touch.period);
    const auto is_inside = [&](const Touch& touch) {
      return period % touch.word == 0 && FloorMod(touch.offset, period) + touch.extent <= period;
    };
    if (period == 0 || !std::ranges::all_of(touches, is_inside)) return false;
    for (Touch& touch : touches) {
      touch.begin = RoundDown(FloorMod(touch.offset, period), touch.word);
      touch.end = RoundUp(FloorMod(touch.offset, period) + touch.extent, touch.word);
    }
    return true;
  }

  void Cluster(std::span<Touch> touches, bool within_period) {
    std::ranges::sort(touches, {}, &Touch::begin);
    for (auto first = touches.begin(); first != touches.end();) {
      int64_t end = first->end;
      auto last = first + 1;
      for (; last != touches.end() && last->begin < end; ++last) end = std::max(end, last->end);
      const std::span<Touch> cluster(std::exchange(first, last), last);
      if (!within_period && FoldByPeriod(cluster)) {
        Cluster(cluster, true);
      } else if (everywhere_ || (std::ranges::any_of(cluster, &Touch::cuts) &&
                                 std::ranges::any_of(cluster, &Touch::writes))) {
        for (const Touch& touch : cluster) Keep(touch);
      }
    }
  }

  void Keep(const Touch& touch) {
    const Allocation* allocation = touch.allocation;
    if (allocation == nullptr) {
      result_.has_addresses = true;
      return;
    }
    if (layouts_.IsContended(touch.position)) return;
    // The leaves of one view do not overlap, so there a narrow one shares no word with a cut one.
    const bool overlaps = allocation->views.size() > 1 || SpaceOf(*allocation).kind != Space::kOwn;
    const Access access = AsAccess(module_, module_.code[touch.position]);
    const Shape& view = *allocation->views[touch.plan != nullptr ? touch.plan->view : 0];
    result_.accesses.push_back(
        {touch.position, allocation,
         overlaps && !allocation->root.is_fixed &&
             !Fits(view, SiteOf(*allocation, access), shapes_.Of(access), Fitting::kAtomic)});
  }

  const Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  const std::span<const Plan> plans_;
  const bool everywhere_;
  absl::flat_hash_set<std::pair<uint8_t, uint64_t>> wide_;  // Where words of 8 bytes are cut.
  IdMap<uint8_t> has_leaf_in_word_;                         // By shape.
  std::vector<uint32_t> plan_numbers_;                      // By position, from 1.
  std::vector<Touch> touches_;
  Contention result_;
};

}  // namespace

bool HasNarrowAddressAccess(const Module& module, Layouts& layouts, uint32_t size) {
  const bool can_cast =
      module.Has(Capability::Int64) || module.Has(size == 1 ? Capability::Int8 : Capability::Int16);
  return can_cast && layouts.address_rules().Allows(layouts.shapes().Unsigned(size));
}

Contention FindContention(const Module& module, Layouts& layouts, std::span<const Plan> plans,
                          std::span<const uint32_t> through_addresses, bool everywhere) {
  return ContentionFinder(module, layouts, plans, everywhere).Run(through_addresses);
}

}  // namespace qptr::ir
