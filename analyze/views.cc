#include "analyze/views.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "analyze/halves.h"
#include "analyze/leaves_in_range.h"
#include "analyze/push_range.h"
#include "analyze/recovery.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// After this many views for many accesses, each remaining access gets its own.
constexpr int kSharedViews = 4;

struct Request {
  bool IsDivergent() const { return !divergent.empty(); }

  std::optional<uint32_t> position;  // An initializer has none.
  Access access;
  const Shape* shape;
  Site site;
  uint32_t length_stride = 0;  // Of the array whose length is asked for.
  Terms divergent = {};        // In a push constant, those that may index no array.
  bool is_contended = false;
};

using Requests = std::vector<const Request*>;

class ViewPlanner {
 public:
  ViewPlanner(const Module& module, Layouts& layouts, Allocation& allocation,
              std::vector<Plan>& plans)
      : module_(module),
        layouts_(layouts),
        shapes_(layouts.shapes()),
        allocation_(allocation),
        rules_(*allocation.rules),
        plans_(plans),
        is_reached_through_parameter_(std::ranges::any_of(allocation.accesses, [&](uint32_t at) {
          return module.Def(layouts.places().Base(module.code[at][0])).op == Op::FunctionParameter;
        })) {}

  void Run() {
    Gather();
    Requests pending;
    pending.reserve(requests_.size());
    for (const Request& request : requests_) pending.push_back(&request);
    if (allocation_.root.is_fixed) return PlanFixed(pending);
    const bool needs_no_view = allocation_.is_untyped && allocation_.is_kept &&
                               std::ranges::none_of(requests_, &Request::IsDivergent);
    if (allocation_.root.storage == StorageClass::PushConstant && !needs_no_view)
      return PlanPushConstants(pending);
    if (HasManyViews()) return PlanMany(std::move(pending));
    PlanOne(pending);
  }

 private:
  bool HasManyViews() const {
    const StorageClass storage = allocation_.root.storage;
    const bool is_single = is_reached_through_parameter_ || storage == StorageClass::PushConstant ||
                           storage == StorageClass::ShaderRecordBufferKHR;
    return rules_.is_explicit() && !allocation_.root.is_fixed &&
           (allocation_.is_untyped || !is_single);
  }

  static bool IsHuge(const Shape& shape) {
    return shape.IsSplittable() && shape.unrolled > 4 * kMostUnrolledScalars;
  }

  void Gather() {
    requests_.reserve(allocation_.accesses.size() + 1);
    for (const uint32_t position : allocation_.accesses) {
      const Instruction& instruction = module_.code[position];
      const Access access = AsAccess(module_, instruction);
      const bool is_length = access.kind == Access::kLength;
      const Shape& shape = is_length ? shapes_.Unsigned(1) : shapes_.Of(access);
      const Place place = layouts_.places().Of(access.pointer);
      Site site(place.offset, place.terms, shape.extent, allocation_.size);
      if (shape.extent == 0 && access.kind == Access::kTyped && site.IsStatic()) continue;
      if (!site.IsReachable() || shape.extent == 0) {
        // Bytes past a handle are not out of bounds: it has none.
        const bool has_handle = allocation_.is_kept && allocation_.views[0]->has_handle;
        const bool refuses =
            access.kind > Access::kAtomic || (has_handle && !shape.has_handle && shape.extent > 0);
        plans_.push_back({position, refuses ? Plan::kRefuse : Plan::kDrop});
        continue;
      }
      const bool is_whole =
          !IsHuge(shape) ||
          (allocation_.is_kept && Descend(*allocation_.views[0], site, shape).is_exact) ||
          ((!allocation_.is_kept || HasManyViews()) && rules_.Allows(shape, site.first));
      if (!is_whole && !layouts_.MaySplit(shape)) {
        plans_.push_back({position, Plan::kTooLarge});
        continue;
      }
      requests_.push_back({position, access, &shape, std::move(site),
                           is_length ? std::max(as::QLength(instruction).stride(), 1U) : 0});
      Request& request = requests_.back();
      request.divergent = layouts_.DivergentTerms(allocation_, request.site);
      request.is_contended = layouts_.IsContended(position) && rules_.is_explicit();
      has_narrow_store_ |= access.writes && shape.has_narrow;
      if (access.kind == Access::kAtomic && request.site.IsStatic())
        fixed_atomics_.emplace(request.site.offset, shape.size);
    }
    // Any variable of a group may have an initializer, and they all have this type.
    if (!allocation_.is_initialized || allocation_.root.declared == 0 || rules_.is_explicit())
      return;
    const Shape& whole = shapes_.Of(allocation_.root.declared);
    requests_.push_back({std::nullopt, {.kind = Access::kStore, .writes = true}, &whole, Site()});
  }

  // An instruction that runs on from its element needs the rest of the array to be there.
  Site Reach(const Request& request) const {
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

  static bool GivesLength(const Shape& view, const Request& request) {
    const auto [start, array] = TailOf(view);
    if (!array->IsRuntimeArray() || array->stride == 0) return false;
    // A buffer is whole words, so an array of words tells its size exactly.
    if (4 % array->stride == 0 && start % array->stride == 0) return true;
    return request.site.IsStatic() && request.length_stride % array->stride == 0 &&
           (request.site.offset - start) % array->stride == 0;
  }

  bool IsSharedOutput(const Request& request) const {
    return allocation_.root.storage == StorageClass::Output && request.position &&
           layouts_.stages().SharesOutputs(*request.position);
  }

  // Vectors and matrices may have any index.
  static bool IndexesNoArray(const Shape& view, const Request& request) {
    const Path path = Descend(view, request.site, *request.shape);
    for (const PathStep& step : path.steps) {
      if (step.container->kind != Shape::kArray) continue;
      for (const Term& term : std::span(path.terms).subspan(step.first_term, step.term_count)) {
        if (std::ranges::count(request.divergent, term.source, &Term::source) != 0) return false;
      }
    }
    return path.is_exact || IsOn(path, *request.shape);
  }

  // Where there can be no other view, an atomic may become a loop on the carrier's word. Atomics of
  // two widths that surely meet are not atomic to each other in the input, and have no meaning.
  bool FitsInWiderWord(const Shape& view, const Request& request) const {
    const Site& site = request.site;
    const int64_t size = request.shape->size;
    const Shape& word = *Descend(view, site, 1, nullptr).node;
    const auto is_aligned = [&](const Term& term) { return term.stride % size == 0; };
    const bool is_in_word = word.IsLeaf() ? HasAtomics(word) : word.IsWordArray();
    if (HasManyViews() || !request.shape->IsLeaf() || !is_in_word || word.scalar_size <= size ||
        site.offset % size != 0 || !std::ranges::all_of(site.terms, is_aligned) ||
        !Fits(view, site, *request.shape, Fitting::kShared)) {
      return false;
    }
    for (int64_t wider = 2 * size; wider <= 8 && site.IsStatic(); wider *= 2) {
      if (fixed_atomics_.contains(std::pair(RoundDown(site.offset, wider), wider))) return false;
    }
    return true;
  }

  uint8_t CutOf(const Shape& view, const Request& request) const {
    const bool is_written = allocation_.is_shared && (allocation_.root.IsStorageBuffer() ||
                                                      !IsBufferClass(allocation_.root.storage));
    if (!is_written || request.access.kind > Access::kStore ||
        Fits(view, request.site, *request.shape, Fitting::kLeaves)) {
      return 0;
    }
    return view.scalar_size < 8 || Fits(view, request.site, *request.shape, Fitting::kWords) ? 4
                                                                                             : 8;
  }

  bool Serves(const Shape& view, const Request& request, bool in_pieces) const {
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
    const bool is_declared = allocation_.is_kept && &view == allocation_.views[0];
    const Path path = Descend(view, is_declared ? request.site : Reach(request), shape);
    if (path.is_exact) return true;
    if (access.kind == Access::kAtomic && FitsInWiderWord(view, request)) return true;
    // Where there can be no other view, a float atomic becomes a loop on an integer.
    const bool converts = shape.kind == Shape::kInteger || !rules_.is_explicit();
    return access.kind == Access::kAtomic && converts && IsOn(path, shape) &&
           path.node->kind == Shape::kInteger;
  }

  void Settle(const Request& request, uint32_t view) {
    if (!request.position) return;
    const Shape& top = *allocation_.views[view];
    allocation_.uses_first_view |= view == 0;
    bool is_direct = false;
    uint8_t cut = 0;
    if (request.access.kind == Access::kLength) {
      const Field tail = TailOf(top);
      is_direct = request.site.terms.empty() && tail.offset == request.site.offset &&
                  tail.shape->stride == request.length_stride;
    } else {
      const Path path = Descend(top, request.site, *request.shape);
      is_direct = path.is_exact && path.IsDirect() &&
                  layouts_.IsWhole(allocation_, *path.node, *request.shape);
      allocation_.is_reinterpreted |= !path.is_exact || view != 0;
      if (!path.is_exact) cut = CutOf(top, request);
    }
    if (view != 0 || !is_direct) plans_.push_back({*request.position, Plan::kRewrite, view, cut});
  }

  // For an access that has bytes, in the only view, where no path leads to them all.
  void SettleAnyway(const Request& request) {
    if (!request.position) return;
    const Access& access = request.access;
    const LeavesInRange leaves =
        FindLeavesInRange(*allocation_.views[0], request.site, *request.shape);
    const bool cuts = leaves.unit < leaves.largest;
    if (access.writes &&
        (IsSharedOutput(request)
             ? cuts
             : allocation_.is_shared && leaves.unit < leaves.largest_without_atomics)) {
      return plans_.push_back({*request.position, Plan::kRace});
    }
    if (request.site.IsStatic()) return Settle(request, 0);
    allocation_.uses_first_view = allocation_.is_reinterpreted = true;
    const bool is_shared = allocation_.is_shared && allocation_.root.IsWritable();
    plans_.push_back(
        {.position = *request.position,
         .action = Plan::kEnumerate,
         .cut = static_cast<uint8_t>(cuts && is_shared ? std::max(leaves.largest, 4U) : 0),
         .is_divergent = request.IsDivergent()});
  }

  void Refuse(const Request& request) {
    if (request.position) plans_.push_back({*request.position, Plan::kRefuse});
  }

  const Shape& RecoverView(std::span<const Request* const> requests, bool carriers,
                           std::vector<Demand> demands = {}) {
    demands.reserve(requests.size());
    for (const Request* request : requests) {
      const Access::Kind kind = request->access.kind;
      Demand demand{Reach(*request), request->shape,
                    kind == Access::kLength  ? Demand::kRoom
                    : kind <= Access::kStore ? Demand::kPlain
                                             : Demand::kExact};
      if (request->position && kind <= Access::kStore) {
        demand.shape =
            &layouts_.regions().ShapeToStore(module_.code[*request->position], request->access,
                                             /*retypes=*/rules_.is_explicit());
      }
      AddDemands(module_, shapes_, std::move(demand), demands);
    }
    const Shape* shape =
        &Recover(shapes_, rules_, std::move(demands), {allocation_.size, carriers});
    if (shape->fields.empty()) shape = &shapes_.Struct({{0, &shapes_.Unsigned(4)}});
    return Top(rules_.Allows(*shape) ? *shape : OnlyWords(requests));
  }

  const Shape& OnlyWords(std::span<const Request* const> requests) {
    const bool is_wide = std::ranges::any_of(requests, [](const Request* request) {
      return request->access.kind == Access::kAtomic && request->shape->kind == Shape::kInteger &&
             request->shape->size == 8;
    });
    return AllWords(shapes_, rules_, allocation_.size, is_wide ? 8 : 4);
  }

  const Shape& Top(const Shape& record) {
    if (rules_.is_explicit()) return AsTop(shapes_, module_, allocation_, record);
    const bool is_wrapper =
        record.type == 0 && record.fields.size() == 1 && record.fields[0].offset == 0;
    const Shape* top = is_wrapper ? record.fields[0].shape : &record;
    return *top;
  }

  // Whether a search finds an integer of the atomic's size wherever it ends.
  static bool HasOnlyWordsFor(const Shape& view, const Request& request) {
    const LeavesInRange leaves = FindLeavesInRange(view, request.site, *request.shape);
    return request.access.kind == Access::kAtomic && !request.site.IsStatic() &&
           leaves.unit == request.shape->size && leaves.largest == leaves.unit &&
           leaves.largest_without_atomics == 0;
  }

  // Narrow scalars that fill whole words need not be stored one by one.
  bool FillsWords(const Shape& view, const Request& request) {
    const Shape& shape = *request.shape;
    if (request.access.kind != Access::kStore || !request.position || !shape.has_narrow ||
        !shape.natural || shape.specialized || shape.bytes != shape.extent ||
        shape.extent % 4 != 0 || std::cmp_greater(shape.scalars, module_.GrowthLimit())) {
      return false;
    }
    const Shape& words =
        shapes_.Array(shapes_.Unsigned(4), static_cast<uint32_t>(shape.extent / 4), 4);
    return Fits(view, request.site, words, Fitting::kLeaves);
  }

  void PlanFixed(const Requests& requests) {
    const Shape& view = *allocation_.views[0];
    for (const Request* request : requests) {
      const bool has_bytes = !view.has_handle && !request->shape->has_handle;
      const bool has_places =
          request->site.IsStatic() || !view.specialized || EndsInItsOnlySpecializedArray(view);
      if (request->access.kind == Access::kAtomic && IsSharedOutput(*request)) {
        plans_.push_back({*request->position, Plan::kRace});
      } else if (Serves(view, *request, true)) {
        Settle(*request, 0);
      } else if (has_bytes && FillsWords(view, *request)) {
        allocation_.is_reinterpreted = true;
        plans_.push_back({.position = *request->position, .action = Plan::kRewrite, .packs = true});
      } else if (has_bytes && has_places &&
                 (request->access.kind <= Access::kStore || HasOnlyWordsFor(view, *request))) {
        SettleAnyway(*request);
      } else {
        Refuse(*request);
      }
    }
  }

  bool WantsPlaces(const Request& request) const {
    return std::ranges::any_of(request.divergent, [&](const Term& term) {
      return term.is_step || as::QIndex(module_.Def(term.source)).within() == 0;
    });
  }

  // A block is rebuilt for the accesses that an array can serve. The others search it.
  void PlanPushConstants(const Requests& requests) {
    const PushRange range = PushRangeOf(layouts_.InterfaceOf(allocation_), allocation_.size);
    const auto wants_other_type = [&](const Request* request) {
      const Shape& kept = *allocation_.views[0];
      if (!request->IsDivergent()) return !Serves(kept, *request, true);
      // A search finds only members, and a step may end in the padding between them.
      return kept.bytes < range.end - range.begin && WantsPlaces(*request);
    };
    if (!allocation_.is_kept ||
        (!allocation_.views[0]->specialized && std::ranges::any_of(requests, wants_other_type))) {
      allocation_.is_kept = false;
      std::vector<Request> inside;
      for (const Request* request : requests) {
        for (Site& site : SitesWithin(range, request->site, *request->shape, WantsPlaces(*request)))
          inside.emplace_back(*request).site = std::move(site);
      }
      Requests demands;
      for (const Request& request : inside) demands.push_back(&request);
      const Shape* view = &RecoverView(demands, /*carriers=*/true);
      const auto is_held = [&](const Request& request) {
        return request.access.kind > Access::kStore ||
               (Fits(*view, request.site, *request.shape, Fitting::kPieces) &&
                !ConvertsHalves(module_, *view, request.site, *request.shape));
      };
      if (!range.Holds(*view) || !std::ranges::all_of(inside, is_held))
        view = &Top(WordsOf(range, shapes_));
      allocation_.views = {view};
    }
    PlanFixed(requests);
  }

  void PlanOne(const Requests& requests) {
    const auto serves_all = [&](const Shape& view, bool in_pieces) {
      return !LacksNullValue(allocation_, view) &&
             std::ranges::all_of(requests, [&](const Request* request) {
               return Serves(view, *request, in_pieces);
             });
    };
    if (!allocation_.is_kept || !serves_all(*allocation_.views[0], rules_.is_explicit())) {
      std::vector<Demand> room;
      const Shape& declared = shapes_.Of(allocation_.root.declared);
      if (declared.specialized && !rules_.is_explicit()) {
        // The new type can follow a specialization constant only if all else comes before it.
        const auto [start, array] = TailOf(declared);
        if (allocation_.is_kept && !EndsInItsOnlySpecializedArray(declared))
          return PlanFixed(requests);
        room.push_back({Site(start, {{.stride = std::max(array->stride, 1U)}}, 1, kEndless),
                        &shapes_.Unsigned(1), Demand::kRoom});
      }
      allocation_.is_kept = false;
      const Shape* view = &RecoverView(requests, /*carriers=*/true, std::move(room));
      if (!serves_all(*view, true)) {
        view = &Top(OnlyWords(requests));
      } else if (OutgrowsWorkgroupVariable(*view)) {
        const Shape& words = Top(OnlyWords(requests));
        if (serves_all(words, true)) view = &words;
      }
      allocation_.views = {view};
    }
    for (const Request* request : requests) {
      Serves(*allocation_.views[0], *request, true) ? Settle(*request, 0) : Refuse(*request);
    }
  }

  // An array's last element may stick out of the variable, and devices limit this memory.
  bool OutgrowsWorkgroupVariable(const Shape& view) const {
    return allocation_.root.storage == StorageClass::Workgroup && !view.specialized &&
           view.bytes > allocation_.size;
  }

  static bool EndsInItsOnlySpecializedArray(const Shape& shape) {
    const Shape* node = &shape;
    while (node->kind == Shape::kStruct && !node->fields.empty()) {
      const auto is_specialized = [](const Field& field) { return field.shape->specialized; };
      if (std::any_of(node->fields.begin(), node->fields.end() - 1, is_specialized)) return false;
      node = node->fields.back().shape;
    }
    return node->length != 0 && !node->element->specialized;
  }

  // Settles the requests that the last view serves, and says whether there were any.
  bool TakeServed(Requests& pending, bool in_pieces) {
    const auto view = static_cast<uint32_t>(allocation_.views.size() - 1);
    return 0 < std::erase_if(pending, [&](const Request* request) {
             const Shape& top = *allocation_.views[view];
             const bool is_served =
                 PrefersOwnType(*request) && !request->is_contended
                     ? Descend(top, request->site, *request->shape).is_exact
                     : Serves(top, *request, in_pieces && !PrefersOwnLeaves(*request));
             if (is_served) Settle(*request, view);
             return is_served;
           });
  }

  // A view is better than splitting a huge value, and with untyped pointers it costs nothing.
  bool PrefersOwnType(const Request& request) const {
    return (allocation_.is_untyped || IsHuge(*request.shape)) &&
           request.access.kind <= Access::kStore &&
           rules_.Allows(*request.shape, request.site.first);
  }

  // A narrow store that the class allows is better off in a view of its own than with atomics. So
  // is a load beside it, which would contend with it for the word.
  bool PrefersOwnLeaves(const Request& request) const {
    const Shape& shape = *request.shape;
    const bool is_aligned = request.access.memory.alignment == 0 ||
                            request.access.memory.alignment >= shape.scalar_size;
    return has_narrow_store_ && shape.scalar_size < 4 && is_aligned && rules_.Allows(shape);
  }

  void PlanMany(Requests pending) {
    auto& views = allocation_.views;
    if (allocation_.is_kept) TakeServed(pending, !allocation_.is_untyped);
    if (std::ranges::any_of(pending, &Request::is_contended)) {
      views.push_back(&Top(OnlyWords({})));
      TakeServed(pending, !allocation_.is_untyped);
    }
    for (int round = 0; round < kSharedViews && (!pending.empty() || views.empty()); ++round) {
      views.push_back(&RecoverView(pending, /*carriers=*/!allocation_.is_untyped));
      if (TakeServed(pending, !allocation_.is_untyped) || (pending.empty() && views.size() == 1))
        continue;
      views.pop_back();
      break;
    }
    for (const Request* request : pending) {
      Requests one = {request};
      if (!views.empty() && TakeServed(one, false)) continue;
      views.push_back(&RecoverView(one, /*carriers=*/true));
      if (!Serves(*views.back(), *request, true)) views.back() = &Top(OnlyWords(one));
      Serves(*views.back(), *request, true)
          ? Settle(*request, static_cast<uint32_t>(views.size() - 1))
          : Refuse(*request);
    }
  }

  const Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  Allocation& allocation_;
  LayoutRules& rules_;
  std::vector<Plan>& plans_;
  const bool is_reached_through_parameter_;  // Which stands for one view only.
  std::vector<Request> requests_;
  bool has_narrow_store_ = false;
  absl::flat_hash_set<std::pair<int64_t, int64_t>> fixed_atomics_;  // Their offsets and sizes.
};

}  // namespace

const Shape& AsTop(Shapes& shapes, const Module& module, const Allocation& allocation,
                   const Shape& shape) {
  const bool is_buffer_block =
      (allocation.root.flags & kBufferBlockVariable) != 0 && module.version < kSpirv14;
  return shapes.AsBlock(shape, is_buffer_block ? Shape::kBufferBlock : Shape::kBlock);
}

void PlanViews(const Module& module, Layouts& layouts, Allocation& allocation,
               std::vector<Plan>& plans) {
  ViewPlanner(module, layouts, allocation, plans).Run();
}

}  // namespace qptr::ir
