#include "analyze/plain_buffers.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/view_maker.h"
#include "analyze/view_requests.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr size_t kMostMembers = 256;  // They are kept in order by insertion.

// The distance between the records that `place` may lie in, or 0 if there is only one.
std::optional<uint32_t> RecordStride(const Module& module, const Place& place) {
  if (place.terms.empty()) return 0;
  const Term& term = place.terms[0];
  const bool chooses_record = place.terms.size() == 1 && term.count == 0 && term.length == 0 &&
                              term.lead == place.offset && place.offset < term.stride &&
                              as::QIndex(module.Def(term.source)).within() == 0;
  return chooses_record ? std::optional(term.stride) : std::nullopt;
}

// False if there can be no such member beside the others.
bool AddMember(LayoutRules& rules, const Field& member, std::vector<Field>& members) {
  const auto next = std::ranges::lower_bound(members, member.offset, {}, &Field::offset);
  if (next != members.end() && next->offset == member.offset) return next->shape == member.shape;
  if (members.size() == kMostMembers || !rules.Allows(*member.shape, member.offset) ||
      (next != members.end() && rules.End(member) > next->offset) ||
      (next != members.begin() && rules.End(next[-1]) > member.offset)) {
    return false;
  }
  members.insert(next, member);
  return true;
}

}  // namespace

const Shape* FindPlainView(const Module& module, Layouts& layouts, const Allocation& allocation) {
  LayoutRules& rules = *allocation.rules;
  if (allocation.is_kept || allocation.size != kEndless || !allocation.root.IsStorageBuffer() ||
      !rules.is_explicit()) {
    return nullptr;
  }
  Shapes& shapes = layouts.shapes();
  std::vector<Field> members;
  members.reserve(std::clamp<size_t>(allocation.accesses.size(), 1, 32));
  std::optional<uint32_t> stride;
  for (const uint32_t position : allocation.accesses) {
    const Instruction& instruction = module.code[position];
    const Access access = AsAccess(module, instruction);
    if (access.kind > Access::kAtomic || (access.flags & kRunAccess) != 0) return nullptr;
    const Shape& shape = shapes.Of(access);
    if (shape.kind > Shape::kVector || shape.depth > 1 || shape.scalars > kMostUnrolledScalars ||
        shape.has_pointer || IsNarrowAtomic(access, shape) ||
        (shape.extent == 8 &&
         &layouts.regions().ShapeToStore(instruction, access, /*retypes=*/true) != &shape)) {
      return nullptr;
    }
    const Place place = layouts.places().Of(access.pointer);
    const std::optional<uint32_t> own = RecordStride(module, place);
    if (!own || own != stride.value_or(*own) || place.offset >= kEndless / 2 ||
        !AddMember(rules, {place.offset, &shape}, members)) {
      return nullptr;
    }
    stride = own;
  }
  if (members.empty()) members.push_back({0, &shapes.Unsigned(4)});
  if (stride.value_or(0) != 0) {
    const bool is_bare = members.size() == 1 && members[0].offset == 0;
    const Shape& element = is_bare ? *members[0].shape : shapes.Struct(members);
    if (element.extent > *stride) return nullptr;
    members = {{0, &shapes.Array(element, 0, *stride)}};
  }
  const Shape& record = shapes.Struct(members);
  return rules.Allows(record) ? &AsTop(shapes, module, allocation, record) : nullptr;
}

}  // namespace qptr::ir
