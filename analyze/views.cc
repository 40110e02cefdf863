#include "analyze/views.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "analyze/halves.h"
#include "analyze/recovery.h"

namespace qptr::ir {
namespace {

// After this many views for many accesses, each remaining access gets its own.
constexpr int kSharedViews = 4;

struct Request {
  std::optional<uint32_t> position;  // An initializer has none.
  Access access;
  const Shape* shape;
  Site site;
  uint32_t length_stride = 0;  // Of the array whose length is asked for.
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
                           is_length ? std::max(instruction[1], 1U) : 0});
      allocation_.shares_words |=
          allocation_.is_shared && access.writes && MayWritePartOfWord(shape, access);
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

  bool Serves(const Shape& view, const Request& request, bool in_pieces) const {
    const Access& access = request.access;
    const Shape& shape = *request.shape;
    if (access.kind == Access::kLength) return GivesLength(view, request);
    if (access.kind <= Access::kStore) {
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
    if (request.access.kind == Access::kLength) {
      const Field tail = TailOf(top);
      is_direct = request.site.terms.empty() && tail.offset == request.site.offset &&
                  tail.shape->stride == request.length_stride;
    } else {
      const Path path = Descend(top, request.site, *request.shape);
      is_direct = path.is_exact && path.IsDirect() &&
                  layouts_.IsWhole(allocation_, *path.node, *request.shape);
    }
    if (view != 0 || !is_direct) plans_.push_back({*request.position, Plan::kRewrite, view});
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

  void PlanFixed(const Requests& requests) {
    const Shape& view = *allocation_.views[0];
    for (const Request* request : requests) {
      const bool has_bytes =
          !view.has_handle && !request->shape->has_handle && request->access.kind <= Access::kStore;
      const bool is_bounded = request->site.last != kEndless && !view.specialized;
      if (Serves(view, *request, true) || (has_bytes && request->site.IsStatic())) {
        Settle(*request, 0);
      } else if (has_bytes && is_bounded && request->position) {
        plans_.push_back({*request->position, Plan::kEnumerate});
      } else {
        Refuse(*request);
      }
    }
  }

  void PlanOne(const Requests& requests) {
    const auto serves_all = [&](const Shape& view, bool in_pieces) {
      return std::ranges::all_of(
          requests, [&](const Request* request) { return Serves(view, *request, in_pieces); });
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
      if (!serves_all(*view, true)) view = &Top(OnlyWords(requests));
      allocation_.views = {view};
    }
    for (const Request* request : requests) {
      Serves(*allocation_.views[0], *request, true) ? Settle(*request, 0) : Refuse(*request);
    }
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
                 PrefersOwnType(*request)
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

  // A narrow store that the class allows is better off in a view of its own than with atomics.
  bool PrefersOwnLeaves(const Request& request) const {
    const Shape& shape = *request.shape;
    const bool is_aligned = request.access.memory.alignment == 0 ||
                            request.access.memory.alignment >= shape.scalar_size;
    return request.access.writes && shape.scalar_size < 4 && is_aligned && rules_.Allows(shape);
  }

  void PlanMany(Requests pending) {
    auto& views = allocation_.views;
    if (allocation_.is_kept) TakeServed(pending, !allocation_.is_untyped);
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
