#include "analyze/crowds.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {

void SortAndJoin(Targets& targets) {
  // A stable sort allocates, which costs more than putting a few in their places.
  if (targets.size() > 2 * kMostTargets) {
    std::ranges::stable_sort(targets, {}, &PointerTarget::root);
  } else {
    for (auto next = targets.begin(); next != targets.end(); ++next) {
      const PointerTarget target = *next;
      auto place = next;
      for (; place != targets.begin() && place[-1].root > target.root; --place) *place = place[-1];
      *place = target;
    }
  }
  size_t kept = 0;
  for (const PointerTarget& target : targets) {
    if (kept != 0 && targets[kept - 1].root == target.root) {
      targets[kept - 1].offsets = targets[kept - 1].offsets.Join(target.offsets);
    } else {
      targets[kept++] = target;
    }
  }
  targets.resize(kept);
}

Id Crowds::Add(Targets members) {
  members_.push_back(std::move(members));
  return end() - 1;
}

// The newest crowd goes first. Only newer ones name it, so each is opened once.
Targets Crowds::Expand(const Targets& targets, absl::FunctionRef<const Targets&(Id)> list) {
  Targets roots;
  Targets pending;  // A heap.
  const auto add = [&](const Targets& members, const Offsets& delta) {
    for (const PointerTarget& member : members) {
      (IsCrowd(member.root) ? pending : roots).push_back({member.root, member.offsets + delta});
      if (IsCrowd(member.root)) std::ranges::push_heap(pending, {}, &PointerTarget::root);
    }
  };
  for (add(targets, {}); !pending.empty();) {
    PointerTarget newest = pending.front();
    for (; !pending.empty() && pending.front().root == newest.root; pending.pop_back()) {
      newest.offsets = newest.offsets.Join(pending.front().offsets);
      std::ranges::pop_heap(pending, {}, &PointerTarget::root);
    }
    add(list(newest.root), newest.offsets);
  }
  SortAndJoin(roots);
  return roots;
}

std::vector<bool> Crowds::AnyOf(absl::FunctionRef<bool(Id)> holds) const {
  std::vector<bool> marks;
  marks.reserve(members_.size());
  for (const Targets& members : members_) {
    marks.push_back(std::ranges::any_of(members, [&](const PointerTarget& member) -> bool {
      return IsCrowd(member.root) ? marks[member.root - kFirstCrowd] : holds(member.root);
    }));
  }
  return marks;
}

}  // namespace qptr::ir
