// The part of `Memories` that lists each access under the fields that it reaches.

#include <optional>
#include <vector>

#include "report/memories.h"

namespace qptr::report {
namespace {

using ir::Shape;

// So many times is an access of a Kernel compared with a field.
constexpr size_t kMostPlacingWork = size_t{1} << 24;

}  // namespace

void Memories::AddAccess(const ir::Instruction& instruction, const ir::Access& access,
                         const ir::Plan* plan) {
  const ir::Place place = layouts_.places().Of(access.pointer);
  const ir::Allocation* allocation = layouts_.AllocationOf(place.base);
  const ir::AddressType type =
      allocation != nullptr ? ir::AddressType() : layouts_.regions().TypeOf(place.base);
  const std::optional<MemoryId> memory =
      allocation != nullptr ? AllocationOf(place.base) : PointeeOf(type);
  const uint32_t view_number = plan != nullptr ? plan->view : 0;
  if (!memory || view_number >= views_[*memory].size()) return;
  const View& view = views_[*memory][view_number];

  const bool is_length = access.kind == ir::Access::kLength;
  const Shape& shape = is_length ? layouts_.shapes().Unsigned(1) : layouts_.shapes().Of(access);
  ir::Site site = allocation != nullptr
                      ? ir::Site(place.offset, place.terms, shape.extent, allocation->size)
                      : ir::SiteBehindAddress(place);
  // In an array of pointees, all indices speak of the one element.
  if (type.step != 0) site.Rebase(ir::RoundDown(site.first, type.step));
  const bool runs = site.IsReachable() && (plan == nullptr || plan->action != ir::Plan::kDrop);
  const ir::Path path = runs ? Descend(*view.shape, site, shape) : ir::Path{.node = view.shape};
  const Use use{*memory,
                view_number,
                {.kind = KindOf(access),
                 .type = is_length ? "" : TypeName(shape),
                 .size = is_length || shape.open_ended ? std::nullopt : std::optional(shape.extent),
                 .offsets = ToRange(OffsetsOf(place)),
                 .cost = CostOf(access, plan, allocation, {*view.shape, site, shape, path})}};

  if (kernel_allocations_ != 0 && use.access.kind != Access::kUse)
    kernel_accesses_.push_back({access.pointer, instruction, use.access});

  uint32_t field = 0;
  for (const ir::PathStep& step : path.steps) {
    if (step.container->kind != Shape::kStruct) continue;
    const std::vector<uint32_t>& members = view.nodes[field].members;
    if (static_cast<size_t>(step.constant) >= members.size())
      return Attach(use, instruction, field);
    field = members[step.constant];
  }
  if (!runs || path.is_exact || path.node != view.nodes[field].element) {
    return Attach(use, instruction, field);
  }
  const int64_t start = report_.memories[*memory].views[view_number][field].offset;
  Spread(use, instruction, field, start + path.rest.first, start + path.rest.last + shape.extent);
}

// Attaches an access to those members of `field` that lie among its bytes.
void Memories::Spread(const Use& use, const ir::Instruction& instruction, uint32_t field,
                      int64_t begin, int64_t end) {
  const Layout& layout = report_.memories[use.memory].views[use.view];
  bool is_attached = false;
  for (const uint32_t number : views_[use.memory][use.view].nodes[field].members) {
    const Field& member = layout[number];
    if (member.offset >= end || member.offset + member.size.value_or(ir::kEndless) <= begin)
      continue;
    is_attached = true;
    member.dimensions.empty() ? Spread(use, instruction, number, begin, end)
                              : Attach(use, instruction, number);
  }
  if (!is_attached) Attach(use, instruction, field);
}

void Memories::Attach(const Use& use, const ir::Instruction& instruction, uint32_t field) {
  Field& to = report_.memories[use.memory].views[use.view][field];
  lists_.Add(use.access, instruction, to);
  // A converted kernel loads each of its plain arguments from a block that has no names.
  const ir::Instruction origin = source_.Origin(instruction);
  if (origin.op != ir::Op::FunctionParameter || to.depth != 1 || use.access.size != to.size) return;
  const bool is_plain = to.kind == Field::kPointer || source_.InputPointee(origin.type) == 0;
  if (is_plain && IsTelling(source_.Name(origin.result)))
    to.name = source_.Identifier(origin.result);
}

void Memories::PlaceKernelAccesses(const query::FlatKernel& flat,
                                   const ir::Provenance& provenance) {
  size_t work = 0;
  for (const auto& [pointer, instruction, access] : kernel_accesses_) {
    if (work > kMostPlacingWork) {
      ++report_.totals.unplaced_accesses;
      continue;
    }
    const auto place = [&](ir::Id root, const ir::Offsets& offsets) {
      const std::optional<MemoryId> memory = AllocationOf(root);
      work += memory ? views_[*memory][0].nodes.size() : 1;
      if (!memory) return;
      Use use{*memory, 0, access};
      use.access.offsets = ToRange(offsets);
      use.access.cost = Cost::kDirect;
      Cover(use, instruction, 0, offsets, ir::Offsets::Exactly(0));
    };
    const ir::Origins& origins = provenance.Of(flat.values.ValueOr(pointer, pointer));
    if (origins.Has(ir::Origins::kCrowd)) {
      for (const ir::Id root : provenance.crowd()) place(root, ir::Offsets::Run(1, 0));
    } else {
      for (const ir::PointerTarget& target : origins.targets) place(target.root, target.offsets);
    }
  }
}

// Attaches an access at `offsets` to the members of `field` that it may overlap, or to `field` if
// that is all or none of them. `repeats` are the distances to the other elements of arrays around.
void Memories::Cover(const Use& use, const ir::Instruction& instruction, uint32_t field,
                     const ir::Offsets& offsets, ir::Offsets repeats) {
  const Layout& layout = report_.memories[use.memory].views[use.view];
  const std::vector<uint32_t>& members = views_[use.memory][use.view].nodes[field].members;
  for (const Field::Dimension& dimension : layout[field].dimensions) {
    if (dimension.stride != 0)
      repeats = repeats + ir::Offsets::Run(dimension.stride, dimension.count);
  }
  std::vector<uint32_t> met;
  for (const uint32_t member : members) {
    if (offsets.MayOverlap(use.access.size.value_or(ir::kEndless),
                           repeats + ir::Offsets::Exactly(layout[member].offset),
                           layout[member].size.value_or(ir::kEndless))) {
      met.push_back(member);
    }
  }
  if (met.empty() || (met.size() > 1 && met.size() == members.size()))
    return Attach(use, instruction, field);
  for (const uint32_t member : met) Cover(use, instruction, member, offsets, repeats);
}

}  // namespace qptr::report
