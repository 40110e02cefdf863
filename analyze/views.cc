#include "analyze/views.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "analyze/halves.h"
#include "analyze/leaves_in_range.h"
#include "analyze/push_range.h"
#include "analyze/recovery.h"
#include "analyze/view_maker.h"
#include "analyze/view_requests.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// After this many views for many accesses, each remaining access gets its own.
constexpr int kSharedViews = 4;

using Requests = std::vector<const ViewRequest*>;

class ViewPlanner {
 public:
  ViewPlanner(const Module& module, Layouts& layouts, Allocation& allocation,
              std::vector<Plan>& plans)
      : module_(module),
        layouts_(layouts),
        shapes_(layouts.shapes()),
        allocation_(allocation),
        rules_(*allocation.rules),
        asked_(module, layouts, allocation, plans),
        maker_(module, layouts, allocation, asked_),
        answers_(asked_.all().size()) {}

  void Run(std::vector<Plan>& plans) {
    ChooseViews();
    for (const auto [position, request] : asked_.askers()) {
      if (answers_[request]) plans.emplace_back(*answers_[request]).position = position;
    }
  }

 private:
  void ChooseViews() {
    Requests pending;
    pending.reserve(asked_.all().size());
    for (const ViewRequest& request : asked_.all()) pending.push_back(&request);
    if (allocation_.root.is_fixed) return PlanFixed(pending);
    const bool needs_no_view = allocation_.is_untyped && allocation_.is_kept &&
                               std::ranges::none_of(asked_.all(), &ViewRequest::IsDivergent);
    if (allocation_.root.storage == StorageClass::PushConstant && !needs_no_view)
      return PlanPushConstants(pending);
    if (asked_.HasManyViews()) return PlanMany(std::move(pending));
    PlanOne(pending);
  }

  void Answer(const ViewRequest& request, const Plan& plan) {
    answers_[&request - asked_.all().data()] = plan;
  }

  uint8_t CutOf(const Shape& view, const ViewRequest& request) const {
    const bool is_written = allocation_.is_shared && (allocation_.root.IsStorageBuffer() ||
                                                      !IsBufferClass(allocation_.root.storage));
    if (!is_written || request.access.kind > Access::kStore ||
        Fits(view, request.site, *request.shape, Fitting::kLeaves)) {
      return 0;
    }
    return view.scalar_size < 8 || Fits(view, request.site, *request.shape, Fitting::kWords) ? 4
                                                                                             : 8;
  }

  void Settle(const ViewRequest& request, uint32_t view) {
    Settle(request, view, Descend(*allocation_.views[view], request.site, *request.shape));
  }

  void Settle(const ViewRequest& request, uint32_t view, const Path& path) {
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
      is_direct = path.is_exact && path.IsDirect() &&
                  layouts_.IsWhole(allocation_, *path.node, *request.shape);
      allocation_.is_reinterpreted |= !path.is_exact || view != 0;
      if (!path.is_exact) cut = CutOf(top, request);
    }
    if (view != 0 || !is_direct)
      Answer(request, {.action = Plan::kRewrite, .view = view, .cut = cut});
  }

  // For an access that has bytes, in the only view, where no path leads to them all.
  void SettleAnyway(const ViewRequest& request) {
    if (!request.position) return;
    const Access& access = request.access;
    const LeavesInRange leaves =
        FindLeavesInRange(*allocation_.views[0], request.site, *request.shape);
    const bool cuts = leaves.unit < leaves.largest;
    if (access.writes &&
        (asked_.IsSharedOutput(request)
             ? cuts
             : allocation_.is_shared && leaves.unit < leaves.largest_without_atomics)) {
      return Answer(request, {.action = Plan::kRace});
    }
    if (request.site.IsStatic()) return Settle(request, 0);
    allocation_.uses_first_view = allocation_.is_reinterpreted = true;
    const bool is_shared = allocation_.is_shared && allocation_.root.IsWritable();
    Answer(request,
           {.action = Plan::kEnumerate,
            .cut = static_cast<uint8_t>(cuts && is_shared ? std::max(leaves.largest, 4U) : 0),
            .is_divergent = request.IsDivergent()});
  }

  void Refuse(const ViewRequest& request) {
    if (request.position) Answer(request, {.action = Plan::kRefuse});
  }

  // Whether a search finds an integer of the atomic's size wherever it ends.
  static bool HasOnlyWordsFor(const Shape& view, const ViewRequest& request) {
    const LeavesInRange leaves = FindLeavesInRange(view, request.site, *request.shape);
    return request.access.kind == Access::kAtomic && !request.site.IsStatic() &&
           leaves.unit == request.shape->size && leaves.largest == leaves.unit &&
           leaves.largest_without_atomics == 0;
  }

  // Narrow scalars that fill whole words need not be stored one by one.
  bool FillsWords(const Shape& view, const ViewRequest& request) {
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
    for (const ViewRequest* request : requests) {
      const bool has_bytes = !view.has_handle && !request->shape->has_handle;
      const bool has_places =
          request->site.IsStatic() || !view.specialized || EndsInItsOnlySpecializedArray(view);
      if (request->access.kind == Access::kAtomic && asked_.IsSharedOutput(*request)) {
        Answer(*request, {.action = Plan::kRace});
      } else if (asked_.Serves(view, *request, true)) {
        Settle(*request, 0);
      } else if (has_bytes && FillsWords(view, *request)) {
        allocation_.is_reinterpreted = true;
        Answer(*request, {.action = Plan::kRewrite, .packs = true});
      } else if (has_bytes && has_places &&
                 (request->access.kind <= Access::kStore || HasOnlyWordsFor(view, *request))) {
        SettleAnyway(*request);
      } else {
        Refuse(*request);
      }
    }
  }

  bool WantsPlaces(const ViewRequest& request) const {
    return std::ranges::any_of(request.divergent, [&](const Term& term) {
      return term.is_step || as::QIndex(module_.Def(term.source)).within() == 0;
    });
  }

  // A block is rebuilt for the accesses that an array can serve. The others search it.
  void PlanPushConstants(const Requests& requests) {
    const PushRange range = PushRangeOf(layouts_.InterfaceOf(allocation_), allocation_.size);
    const auto wants_other_type = [&](const ViewRequest* request) {
      const Shape& kept = *allocation_.views[0];
      if (!request->IsDivergent()) return !asked_.Serves(kept, *request, true);
      // A search finds only members, and a step may end in the padding between them.
      return kept.bytes < range.end - range.begin && WantsPlaces(*request);
    };
    if (!allocation_.is_kept ||
        (!allocation_.views[0]->specialized && std::ranges::any_of(requests, wants_other_type))) {
      allocation_.is_kept = false;
      std::vector<ViewRequest> inside;
      for (const ViewRequest* request : requests) {
        for (Site& site : SitesWithin(range, request->site, *request->shape, WantsPlaces(*request)))
          inside.emplace_back(*request).site = std::move(site);
      }
      Requests demands;
      for (const ViewRequest& request : inside) demands.push_back(&request);
      const Shape* view = &maker_.RecoverView(demands, /*carriers=*/true);
      const auto is_held = [&](const ViewRequest& request) {
        return request.access.kind > Access::kStore ||
               (Fits(*view, request.site, *request.shape, Fitting::kPieces) &&
                !ConvertsHalves(module_, *view, request.site, *request.shape));
      };
      if (!range.Holds(*view) || !std::ranges::all_of(inside, is_held))
        view = &maker_.Top(WordsOf(range, shapes_));
      allocation_.views = {view};
    }
    PlanFixed(requests);
  }

  void PlanOne(const Requests& requests) {
    const auto serves_all = [&](const Shape& view, bool in_pieces) {
      return !LacksNullValue(allocation_, view) &&
             std::ranges::all_of(requests, [&](const ViewRequest* request) {
               return asked_.Serves(view, *request, in_pieces);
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
      const Shape* view = &maker_.RecoverView(requests, /*carriers=*/true, std::move(room));
      if (!serves_all(*view, true)) {
        view = &maker_.Top(maker_.OnlyWords(requests));
      } else if (OutgrowsWorkgroupVariable(*view)) {
        const Shape& words = maker_.Top(maker_.OnlyWords(requests));
        if (serves_all(words, true)) view = &words;
      }
      allocation_.views = {view};
    }
    for (const ViewRequest* request : requests) {
      asked_.Serves(*allocation_.views[0], *request, true) ? Settle(*request, 0) : Refuse(*request);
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
    const Shape& top = *allocation_.views[view];
    const auto take = [&](const ViewRequest* request) {
      const Path path = Descend(top, request->site, *request->shape);
      const bool is_plain = request->access.kind <= Access::kStore && !request->is_contended;
      const bool is_served =
          (is_plain && path.is_exact) ||
          ((request->is_contended || !asked_.PrefersOwnType(*request)) &&
           asked_.Serves(top, *request, in_pieces && !asked_.PrefersOwnLeaves(*request)));
      if (is_served && path.node->IsWordArray() && asked_.PrefersOwnArray(*request)) {
        elements_.push_back(request);
      } else if (is_served) {
        Settle(*request, view, path);
      }
      return is_served;
    };
    return std::erase_if(pending, take) > 0;
  }

  void PlanMany(Requests pending) {
    auto& views = allocation_.views;
    if (allocation_.is_kept) TakeServed(pending, !allocation_.is_untyped);
    if (std::ranges::any_of(pending, &ViewRequest::is_contended)) {
      views.push_back(&maker_.Top(maker_.OnlyWords({})));
      TakeServed(pending, !allocation_.is_untyped);
    }
    for (int round = 0; round < kSharedViews && (!pending.empty() || views.empty()); ++round) {
      views.push_back(&maker_.RecoverView(pending, /*carriers=*/!allocation_.is_untyped));
      if (TakeServed(pending, !allocation_.is_untyped) || (pending.empty() && views.size() == 1))
        continue;
      views.pop_back();
      break;
    }
    for (const ViewRequest* request : pending) {
      Requests one = {request};
      if (!views.empty() && TakeServed(one, false)) continue;
      views.push_back(&maker_.RecoverView(one, /*carriers=*/true));
      if (!asked_.Serves(*views.back(), *request, true))
        views.back() = &maker_.Top(maker_.OnlyWords(one));
      asked_.Serves(*views.back(), *request, true)
          ? Settle(*request, static_cast<uint32_t>(views.size() - 1))
          : Refuse(*request);
    }
    PlanArrays();
  }

  // A view for each type, of which there are only a few with these sizes.
  void PlanArrays() {
    IdMap<uint32_t> numbers;  // By shape.
    for (const ViewRequest* request : elements_) {
      const Shape& element = *request->shape;
      if (!numbers.contains(element.index)) {
        numbers[element.index] = static_cast<uint32_t>(allocation_.views.size());
        const Shape& array = shapes_.Array(element, 0, static_cast<uint32_t>(element.extent));
        allocation_.views.push_back(&maker_.Top(shapes_.Struct({{0, &array}})));
      }
      Settle(*request, numbers[element.index]);
    }
  }

  const Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  Allocation& allocation_;
  LayoutRules& rules_;
  const ViewRequests asked_;
  ViewMaker maker_;
  Requests elements_;  // Those that wait for an array of their own type.
  absl::InlinedVector<std::optional<Plan>, 16> answers_;  // By request.
};

}  // namespace

void PlanViews(const Module& module, Layouts& layouts, Allocation& allocation,
               std::vector<Plan>& plans) {
  ViewPlanner(module, layouts, allocation, plans).Run(plans);
}

}  // namespace qptr::ir
