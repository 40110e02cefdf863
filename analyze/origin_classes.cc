// The part of OriginMemory that unification needs: the roots of a class are one memory.

#include <algorithm>
#include <utility>

#include "analyze/origin_memory.h"

namespace qptr::ir {

// Accesses do the same through all roots of one kind, once their memories are merged.
std::pair<OriginMemory::RootKind, Id> OriginMemory::KindOf(Id id) const {
  const Root& root = *roots_.Find(id);
  if (!IsBufferClass(root.storage)) return {root.is_fixed ? kFixed : kOwn, 0};
  if (!follows_host_) return {kForeign, 0};
  if ((root.flags & kProgramScopeVariable) != 0) return {kProgramScope, id};
  if (root.storage != StorageClass::StorageBuffer) return {kForeign, 0};
  return {kHost, programs_.Find(id)};
}

OriginMemory::RootClass& OriginMemory::ClassNamed(Id name) {
  RootClass& found = classes_[name];
  if (found.delegates.empty()) found.delegates = {name};
  return found;
}

void OriginMemory::VisitClass(uint32_t token, const PointerTarget& target) {
  Use& use = uses_[token];
  // The graph may have joined the class to one that has yet to be told. That one is then to
  // revisit.
  const Id name = graph_.ClassOf(target.root);
  RootClass& all = ClassNamed(name);
  if (std::exchange(use.listed, name) != name) all.visitors.push_back(token);
  for (const Id root : all.delegates) VisitRoot(use, {root, target.offsets});
}

// What reads or writes the smaller memory's cells stays on them, so each is tied to the larger's.
void OriginMemory::MergeSpaces(Id a, Id b) {
  Id kept = SpaceNameOf(a);
  Id other = SpaceNameOf(b);
  if (kept == other) return;
  const auto weight = [&](Id name) {
    const Space& space = spaces_[SpaceIn(root_spaces_, name)];
    return space.cells + space.movers.size();
  };
  if (weight(kept) < weight(other)) std::swap(kept, other);
  merged_spaces_.Join(kept, other);
  const SpaceNumber small = SpaceIn(root_spaces_, other);
  const SpaceNumber large = SpaceIn(root_spaces_, kept);
  for (const Role role : {kOneWord, kWrites, kReads}) {
    ForEachCell(small, role, [&](const Cell cell) {
      const Node same = CellAt(large, cell.offsets, role, cell.seed);
      if (role != kReads) graph_.Copy(same, cell.node);
      if (role != kWrites) graph_.Copy(cell.node, same);
    });
  }
  for (const auto& [mover, source] : spaces_[small].movers) Subscribe(mover, large, source);
}

void OriginMemory::Unify(Id kept, Id other) {
  RootClass second = std::move(ClassNamed(other));
  classes_.erase(other);
  RootClass& first = ClassNamed(kept);
  const size_t first_kinds = first.delegates.size();
  const auto has_space = [&](Id root) { return KindOf(root).first <= kFixed; };
  for (const Id root : second.delegates) {
    if (!graph_.Spend(static_cast<int64_t>(first_kinds))) return;
    const auto peer = std::ranges::find_if(first.delegates, has_space);
    if (has_space(root) && peer != first.delegates.end()) MergeSpaces(*peer, root);
    if (std::ranges::none_of(first.delegates, [&](Id own) { return KindOf(own) == KindOf(root); }))
      first.delegates.push_back(root);
  }
  // An access that has been through one side has yet to reach the kinds that only the other had.
  const auto revisit = [&](const RootClass& side, size_t kinds) {
    if (kinds == first.delegates.size()) return;
    for (const uint32_t token : side.visitors) {
      uses_[token].visited = 0;
      graph_.Schedule(token);
    }
  };
  revisit(first, first_kinds);
  revisit(second, second.delegates.size());
  if (first.visitors.size() < second.visitors.size()) first.visitors.swap(second.visitors);
  first.visitors.insert(first.visitors.end(), second.visitors.begin(), second.visitors.end());
}

}  // namespace qptr::ir
