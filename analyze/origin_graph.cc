#include "analyze/origin_graph.h"

#include <algorithm>

namespace qptr::ir {
namespace {

constexpr uint8_t kChangesBeforeWidening = 12;
constexpr size_t kMostPatterns = 24;
constexpr int64_t kLargestExactAccess = 32;
constexpr uint8_t kAbsolute = Origins::kNull | Origins::kSmall | Origins::kNumber;

Origins Flagged(uint8_t flags) { return {.flags = flags, .targets = {}}; }

Origins TargetsOf(Origins origins) {
  origins.flags &= ~kAbsolute;
  return origins;
}

}  // namespace

OriginGraph::OriginGraph(const Roots& roots, std::vector<Origins>& origins, std::vector<Id>& crowd)
    : roots_(roots), origins_(origins), crowd_(crowd) {
  crowd_read_ = AddNodes(3) + 1;
  crowd_written_ = crowd_read_ + 1;
}

OriginGraph::Node OriginGraph::AddNodes(uint32_t count) {
  origins_.resize(origins_.size() + count);
  changes_.resize(origins_.size());
  return solver_.AddNodes(count);
}

void OriginGraph::Constrain(const Constraint& constraint) {
  if (constraint.to == 0 || constraint.from == 0) return;
  const uint32_t added = solver_.Add(constraint);
  solver_.Reads(added, constraint.from);
  if (constraint.other != 0) solver_.Reads(added, constraint.other);
}

void OriginGraph::Copy(Node to, Node from, Offsets delta) {
  Constrain({Constraint::kCopy, to, from, 0, delta});
}
void OriginGraph::Add(Node to, Node from, Node other, Offsets delta) {
  Constrain({Constraint::kAdd, to, from, other, delta});
}
void OriginGraph::Subtract(Node to, Node from, Node other, Offsets delta) {
  Constrain({Constraint::kSubtract, to, from, other, -delta});
}
void OriginGraph::AlignDown(Node to, Node from, uint32_t alignment) {
  Constrain({Constraint::kAlignDown, to, from, 0, {}, alignment});
}
void OriginGraph::Blur(Node to, Node from, Node other) {
  Constrain({Constraint::kBlur, to, from, other});
}
void OriginGraph::Load(Node value, Node pointer, Offsets delta, int64_t size) {
  Constrain({Constraint::kLoad, value, pointer, 0, delta, size});
}
void OriginGraph::LoadPointer(Node value, Node pointer, Offsets delta) {
  const Node low = AddNodes(1);
  Load(low, pointer, delta, 4);
  Load(value, pointer, delta + Offsets::Exactly(4), 4);
  Constrain({Constraint::kLowWord, value, low, value});
}
void OriginGraph::Store(Node value, Node pointer, Offsets delta, int64_t size) {
  Constrain({Constraint::kStore, value, pointer, 0, delta, size});
}

void OriginGraph::Connect(Node to, Node from) {
  if (edges_.insert({to, from}).second) Copy(to, from);
}

void OriginGraph::JoinCrowd(Id root) {
  if (root >= in_crowd_.size()) in_crowd_.resize(root + 1);
  if (!in_crowd_[root]) crowd_.push_back(root);
  in_crowd_[root] = true;
}

void OriginGraph::Merge(Node node, const Origins& origins, const Offsets& delta) {
  Origins& known = origins_[node];
  bool changed = (origins.flags & ~known.flags) != 0;
  bool range_changed = false;
  known.flags |= origins.flags;
  for (PointerTarget target : origins.targets) {
    target.offsets = target.offsets + delta;
    const auto found =
        std::ranges::lower_bound(known.targets, target.root, {}, &PointerTarget::root);
    if (known.Has(Origins::kCrowd)) {
      JoinCrowd(target.root);
    } else if (found == known.targets.end() || found->root != target.root) {
      known.targets.insert(found, target);
      changed = true;
    } else if (const Offsets joined = found->offsets.Join(target.offsets);
               joined != found->offsets) {
      found->offsets =
          changes_[node] < kChangesBeforeWidening ? joined : joined.Widen(found->offsets);
      changed = range_changed = true;
    }
  }
  if (range_changed && changes_[node] < kChangesBeforeWidening) ++changes_[node];
  if (known.targets.size() > kMostTargets || known.Has(Origins::kCrowd)) {
    known.flags |= Origins::kCrowd;
    for (const PointerTarget& target : known.targets) JoinCrowd(target.root);
    known.targets.clear();
  }
  if (changed) solver_.Changed(node);
}

OriginGraph::Node OriginGraph::WordCell(Id group, int64_t offset) {
  Memory& memory = memories_[group];
  Node& cell = memory.words[offset];
  if (cell != 0) return cell;
  cell = AddNodes(1);
  memory.word_offsets.push_back(offset);
  for (const Pattern& pattern : memory.patterns) {
    if (!pattern.offsets.MayOverlap(pattern.size, Offsets::Exactly(offset), 4)) continue;
    Copy(cell, pattern.written);
    Copy(pattern.read, cell);
  }
  return cell;
}

OriginGraph::Pattern OriginGraph::PatternCell(Id group, Offsets offsets, int64_t size) {
  Memory& memory = memories_[group];
  const auto find = [&] {
    return std::ranges::find_if(memory.patterns, [&](const Pattern& pattern) {
      return pattern.offsets == offsets && pattern.size == size;
    });
  };
  if (find() == memory.patterns.end() && memory.patterns.size() >= kMostPatterns) {
    offsets = Offsets::MultiplesOf(1);
    size = 1;
  }
  if (const auto found = find(); found != memory.patterns.end()) return *found;
  const Node read = AddNodes(2);
  const Pattern made = memory.patterns.emplace_back(Pattern{offsets, size, read, read + 1});
  for (const Pattern& pattern : memory.patterns) {
    if (!offsets.MayOverlap(size, pattern.offsets, pattern.size)) continue;
    Copy(made.read, pattern.written);
    if (pattern.read != made.read) Copy(pattern.read, made.written);
  }
  for (const int64_t offset : memory.word_offsets) {
    if (!offsets.MayOverlap(size, Offsets::Exactly(offset), 4)) continue;
    Copy(memory.words[offset], made.written);
    Copy(made.read, memory.words[offset]);
  }
  return made;
}

void OriginGraph::TransferAccess(const Constraint& access) {
  const bool is_load = access.kind == Constraint::kLoad;
  const auto connect = [&](Node read, Node written) {
    is_load ? Connect(access.to, read) : Connect(written, access.to);
  };
  const Origins pointer = origins_[access.from];
  bool may_be_shared = pointer.MayBeAddress();
  if (pointer.Has(Origins::kCrowd)) connect(crowd_read_, crowd_written_);
  for (const PointerTarget& target : pointer.targets) {
    if (!IsLocalClass(roots_.Find(target.root)->storage)) {
      may_be_shared = true;
      continue;
    }
    const Id group = roots_.Group(target.root);
    const Offsets offsets = target.offsets + access.delta;
    if (!offsets.IsExact() || access.size > kLargestExactAccess) {
      const Pattern pattern = PatternCell(group, offsets, access.size);
      connect(pattern.read, pattern.written);
      continue;
    }
    for (int64_t at = RoundDown(offsets.anchor, 4); at < offsets.anchor + access.size; at += 4) {
      const Node cell = WordCell(group, at);
      connect(cell, cell);
    }
  }
  if (is_load && may_be_shared) Merge(access.to, Flagged(Origins::kNumber), {});
}

// Gives what a sum takes from `from`. An addition has a second constraint for its other side.
void OriginGraph::TransferSum(const Constraint& sum) {
  const Origins from = origins_[sum.from];
  const Origins other = origins_[sum.other];
  const bool other_may_be_plain = (other.flags & (kAbsolute | Origins::kBlurred)) != 0;
  if (other_may_be_plain) Merge(sum.to, TargetsOf(from), sum.delta);
  if (other.IsLogical() && sum.kind == Constraint::kSubtract) {
    Merge(sum.to, Flagged(Origins::kNumber), {});
  } else if (other.IsLogical() && from.IsLogical()) {
    Merge(sum.to, TargetsOf(from), Offsets::MultiplesOf(1));
    Merge(sum.to, Flagged(Origins::kBlurred), {});
  }
  if (other.IsLogical() && !other_may_be_plain) return;
  // Null plus a number is an address only if nothing says that the null stands for a pointer.
  uint8_t flags = 0;
  if (from.IsLogical()) {
    flags = from.flags & kAbsolute;
    if ((from.Has(Origins::kSmall) || from.Has(Origins::kBlurred)) && other.Has(Origins::kNumber)) {
      flags |= Origins::kNumber;
    }
  } else if (!other.IsLogical() && from.flags != 0 && other.flags != 0) {
    flags = (from.flags | other.flags) == (Origins::kNull | Origins::kSmall) ? Origins::kNull
                                                                             : Origins::kNumber;
  }
  Merge(sum.to, Flagged(flags), {});
}

void OriginGraph::Transfer(const Constraint& constraint) {
  switch (constraint.kind) {
    case Constraint::kCopy:
      if (constraint.to == constraint.from) {
        return Merge(constraint.to, Origins(origins_[constraint.from]), constraint.delta);
      }
      return Merge(constraint.to, origins_[constraint.from], constraint.delta);
    case Constraint::kAdd:
    case Constraint::kSubtract:
      return TransferSum(constraint);
    case Constraint::kAlignDown: {
      Origins aligned = origins_[constraint.from];
      for (PointerTarget& target : aligned.targets) {
        target.offsets = target.offsets.AlignedDown(static_cast<uint32_t>(constraint.size));
      }
      return Merge(constraint.to, aligned, {});
    }
    case Constraint::kBlur: {
      Origins blurred = TargetsOf(origins_[constraint.from]);
      const uint8_t own = origins_[constraint.from].flags & kAbsolute;
      const Origins& other = origins_[constraint.other];
      if (blurred.IsLogical()) blurred.flags |= Origins::kBlurred | (own & Origins::kNumber);
      if (!blurred.IsLogical() && own != 0 &&
          (constraint.other == 0 || (other.flags != 0 && !other.IsLogical()))) {
        blurred.flags |= Origins::kNumber;
      }
      return Merge(constraint.to, blurred, Offsets::MultiplesOf(1));
    }
    case Constraint::kLowWord: {
      Origins low = origins_[constraint.from];
      if (!origins_[constraint.other].Has(Origins::kSmall)) low = TargetsOf(low);
      return Merge(constraint.to, low, {});
    }
    case Constraint::kLoad:
    case Constraint::kStore:
      return TransferAccess(constraint);
  }
}

void OriginGraph::Solve() {
  solver_.Solve([this](const Constraint& constraint) {
    Transfer(constraint);
    for (; connected_crowd_ < crowd_.size(); ++connected_crowd_) {
      const Id root = crowd_[connected_crowd_];
      if (IsLocalClass(roots_.Find(root)->storage)) {
        const Pattern anywhere = PatternCell(roots_.Group(root), Offsets::MultiplesOf(1), 1);
        Copy(crowd_read_, anywhere.read);
        Copy(anywhere.written, crowd_written_);
      } else {
        Merge(crowd_read_, Flagged(Origins::kNumber), {});
      }
    }
  });
}

}  // namespace qptr::ir
