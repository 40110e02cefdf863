#include "analyze/crowds.h"

#include <algorithm>
#include <functional>
#include <map>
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
  std::map<Id, Offsets, std::greater<>> pending;
  const auto add = [&](const Targets& members, const Offsets& delta) {
    for (const PointerTarget& member : members) {
      const Offsets offsets = member.offsets + delta;
      if (IsCrowd(member.root)) {
        Offsets& known = pending.try_emplace(member.root, offsets).first->second;
        known = known.Join(offsets);
      } else {
        roots.push_back({member.root, offsets});
      }
    }
  };
  for (add(targets, {}); !pending.empty();) {
    const auto newest = pending.extract(pending.begin());
    add(list(newest.key()), newest.mapped());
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
