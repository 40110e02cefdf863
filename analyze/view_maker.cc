#include "analyze/view_maker.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {

const Shape& ViewMaker::RecoverView(std::span<const ViewRequest* const> requests, bool carriers,
                                    std::vector<Demand> demands) {
  demands.reserve(requests.size());
  for (const ViewRequest* request : requests) {
    const Access::Kind kind = request->access.kind;
    Demand demand{asked_.Reach(*request), request->stored,
                  kind == Access::kLength  ? Demand::kRoom
                  : kind <= Access::kStore ? Demand::kPlain
                                           : Demand::kExact};
    AddDemands(module_, shapes_, std::move(demand), demands);
  }
  const Shape* shape =
      &Recover(shapes_, *allocation_.rules, std::move(demands), {allocation_.size, carriers});
  if (shape->fields.empty()) shape = &shapes_.Struct({{0, &shapes_.Unsigned(4)}});
  return Top(allocation_.rules->Allows(*shape) ? *shape : OnlyWords(requests));
}

const Shape& ViewMaker::OnlyWords(std::span<const ViewRequest* const> requests) {
  const bool is_wide = std::ranges::any_of(requests, [](const ViewRequest* request) {
    return request->access.kind == Access::kAtomic && request->shape->kind == Shape::kInteger &&
           request->shape->size == 8;
  });
  return AllWords(shapes_, *allocation_.rules, allocation_.size, is_wide ? 8 : 4);
}

const Shape& ViewMaker::Top(const Shape& record) {
  if (allocation_.rules->is_explicit()) return AsTop(shapes_, module_, allocation_, record);
  const bool is_wrapper =
      record.type == 0 && record.fields.size() == 1 && record.fields[0].offset == 0;
  const Shape* top = is_wrapper ? record.fields[0].shape : &record;
  return *top;
}

const Shape& AsTop(Shapes& shapes, const Module& module, const Allocation& allocation,
                   const Shape& shape) {
  const bool is_buffer_block =
      (allocation.root.flags & kBufferBlockVariable) != 0 && module.version < kSpirv14;
  return shapes.AsBlock(shape, is_buffer_block ? Shape::kBufferBlock : Shape::kBlock);
}

}  // namespace qptr::ir
