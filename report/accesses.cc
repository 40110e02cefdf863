#include "report/accesses.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace qptr::report {
namespace {

// So many accesses to a field are examples however alike they are.
constexpr size_t kAlikeAccesses = 4;
// So many different accesses are compared with one another.
constexpr size_t kMostCompared = 64;

ir::Offsets ToOffsets(const Range& range) {
  return {range.least.value_or(-ir::kEndless), range.greatest.value_or(ir::kEndless), range.anchor,
          range.stride};
}

// Zero if the two could share a field. Otherwise, how plainly they cannot.
int Discord(const Access& a, const Access& b) {
  const ir::Offsets first = ToOffsets(a.offsets), second = ToOffsets(b.offsets);
  const int64_t size = a.size.value_or(ir::kEndless), other_size = b.size.value_or(ir::kEndless);
  if (!first.MayOverlap(size, second, other_size)) return 0;
  // Two of one type conflict only where one may start inside the other.
  if (a.type == b.type &&
      (size < 2 || (!(first + ir::Offsets::Exactly(1)).MayOverlap(size - 1, second, 1) &&
                    !(second + ir::Offsets::Exactly(1)).MayOverlap(size - 1, first, 1)))) {
    return 0;
  }
  return 1 + (a.type != b.type ? 8 : 0) + (size != other_size ? 4 : 0) + (first.IsExact() ? 1 : 0) +
         (second.IsExact() ? 1 : 0) + (a.kind != b.kind ? 1 : 0);
}

}  // namespace

Access::Kind KindOf(const ir::Access& access) {
  switch (access.kind) {
    case ir::Access::kLoad:
      return Access::kLoad;
    case ir::Access::kStore:
      return Access::kStore;
    case ir::Access::kAtomic:
      return Access::kAtomic;
    case ir::Access::kLength:
      return Access::kLength;
    case ir::Access::kTyped:
      break;
  }
  return Access::kUse;
}

Cost CostOf(const ir::Access& access, const ir::Plan* plan, const ir::Allocation* allocation,
            const Fit& fit) {
  const bool is_plain = fit.path.is_exact && fit.path.IsDirect();
  if (plan == nullptr) return allocation != nullptr || is_plain ? Cost::kDirect : Cost::kCast;
  if (plan->action == ir::Plan::kDrop) return Cost::kDropped;
  if (plan->action == ir::Plan::kEnumerate) return Cost::kEnumerated;
  if (access.kind == ir::Access::kLength) return Cost::kIndexed;
  const uint32_t alignment = access.memory.alignment;
  const bool is_aligned =
      allocation != nullptr || alignment == 0 || alignment >= fit.shape.scalar_size;
  if (is_aligned) {
    if (is_plain) return plan->view != 0 ? Cost::kView : Cost::kSplit;
    if (fit.path.is_exact) return Cost::kIndexed;
    if (IsOn(fit.path, fit.shape)) return Cost::kBitcast;
    if (Fits(fit.view, fit.site, fit.shape, ir::Fitting::kWhole)) return Cost::kSplit;
  }
  const bool is_shared = allocation == nullptr || allocation->is_shared;
  const bool cuts_words = MayWritePartOfWord(fit.shape, access);
  return access.writes && is_shared && cuts_words ? Cost::kAtomics : Cost::kPieces;
}

void AccessLists::Add(Access access, const ir::Instruction& instruction, Field& field) {
  ++field.access_count;
  // What explains a field is how its accesses differ, so those that do are its examples.
  const auto examples = std::span(field.accesses).first(field.example_count);
  const bool is_alike = std::ranges::any_of(examples, [&](const Access& shown) {
    return shown.kind == access.kind && shown.type == access.type && shown.cost == access.cost;
  });
  const bool is_example =
      examples.size() < limits_.examples && (!is_alike || examples.size() < kAlikeAccesses);
  if (is_example ? ++total_ > limits_.accesses
                 : !room_.Admits(std::max(field.accesses.size(), limits_.examples))) {
    return;
  }
  access.line = source_.Cite(instruction);
  const size_t place = is_example ? field.example_count++ : field.accesses.size();
  field.accesses.insert(field.accesses.begin() + static_cast<ptrdiff_t>(place), std::move(access));
}

void SingleOutConflict(Field& carrier) {
  std::vector<Access>& accesses = carrier.accesses;
  std::vector<size_t> different;
  std::pair<size_t, size_t> pair;
  int most = 0;
  for (size_t at = 0; at < accesses.size() && different.size() < kMostCompared; ++at) {
    const Access& access = accesses[at];
    const auto is_same = [&](size_t other) {
      return accesses[other].type == access.type && accesses[other].kind == access.kind &&
             accesses[other].offsets == access.offsets;
    };
    if (access.type.empty() || access.cost == Cost::kDropped ||
        std::ranges::any_of(different, is_same)) {
      continue;
    }
    for (const size_t other : different) {
      if (const int discord = Discord(accesses[other], access); discord > most) {
        most = discord;
        pair = {other, at};
      }
    }
    different.push_back(at);
  }
  if (most == 0) return;
  carrier.has_conflict = true;
  auto front = accesses.begin();
  for (const size_t at : {pair.first, pair.second}) {
    const auto chosen = accesses.begin() + static_cast<ptrdiff_t>(at);
    std::rotate(front++, chosen, chosen + 1);
    if (at >= carrier.example_count) ++carrier.example_count;
  }
}

}  // namespace qptr::report
