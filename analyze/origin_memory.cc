#include "analyze/origin_memory.h"

#include <bit>
#include <numeric>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "analyze/crowds.h"
#include "analyze/programs.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kWord = 4;

bool IsWordAligned(const Offsets& offsets) {
  return offsets.anchor % kWord == 0 && offsets.stride % kWord == 0;
}

bool IsProgramScope(const Root& root) { return (root.flags & kProgramScopeVariable) != 0; }

// Each progression is linked to all the cells that it overlaps. Past this many, a kernel that has
// used up its exact steps makes only rounded ones.
constexpr size_t kMostProgressions = 64;

// One of the few progressions that fill an aligned run of a power of two in bytes, and have a small
// power of two as their stride.
Offsets Rounded(const Offsets& offsets) {
  constexpr uint32_t kLongestStride = 16;
  const Offsets all = Offsets::Exactly(offsets.anchor) +
                      Offsets::MultiplesOf(std::gcd(offsets.stride, kLongestStride));
  if (offsets.least < 0 || offsets.greatest == kEndless) return all;
  const int64_t length = int64_t{1} << std::bit_width<uint64_t>(offsets.least ^ offsets.greatest);
  const int64_t first = RoundDown(offsets.least, length);
  return all.Within(first, first + length - 1).value_or(all);
}

Origins ForeignWord() { return {.flags = Origins::kNumber, .outside_bits = 8 * kWord}; }

}  // namespace

// A pointer into a buffer names its binding. So where one program has left a pointer, another may
// find one into any of its own buffers.
void OriginMemory::FollowHostMemory(const Module& module, const CallGraph& calls) {
  follows_host_ = true;
  programs_ = FindPrograms(module, calls);
  has_addresses_ = module.MayHaveAddresses();
  IdMap<Targets> buffers;  // By program.
  for (const Root& root : roots_.all()) {
    if (root.storage == StorageClass::StorageBuffer)
      buffers[programs_.Find(root.id)].push_back({root.id, Offsets::MultiplesOf(1)});
  }
  if (buffers.values().size() < 2) return;
  outlasting_ = graph_.AddNodes(1);
  graph_.ForbidCrowd(outlasting_);  // Or it might add one program's roots to another's crowd.
  for (Targets own : buffers.values()) {
    SortAndJoin(own);
    const Node found = graph_.AddNodes(2);
    graph_.ForbidUnifying(found);
    graph_.ForbidUnifying(found + 1);
    graph_.Seed(found + 1, {.flags = Origins::kBlurred, .targets = own});
    graph_.Derive(found, {OriginRule::kIfLogical}, outlasting_, found + 1);
    const auto may_hold = [&](Space& space) {
      space.outlasts = true;
      graph_.Copy(CellAt(space, Offsets::MultiplesOf(kWord), 0).written, found);
    };
    may_hold(HostSpaceOf(own.front().root));
    for (const PointerTarget& buffer : own) {
      if (IsProgramScope(*roots_.Find(buffer.root))) may_hold(SpaceOf(buffer.root));
    }
  }
}

void OriginMemory::Add(const Use& use) {
  if (use.pointer == 0) return;
  graph_.Watch(static_cast<uint32_t>(uses_.size()), use.pointer);
  uses_.push_back(use);
}

void OriginMemory::Load(Node value, Node pointer, const Bytes& bytes) {
  if (value != 0) Add({Use::kLoad, value, pointer, bytes, 0, function_});
}

void OriginMemory::Store(Node value, Node pointer, const Bytes& bytes) {
  if (value != 0) Add({Use::kStore, value, pointer, bytes, 0, function_});
}

void OriginMemory::Move(Node target, Node source, int64_t first, int64_t end, bool by_bytes) {
  Add({Use::kMove, static_cast<uint32_t>(movers_.size()), source, {}, 0, function_});
  movers_.push_back({target, first, end, by_bytes, function_});
}

// An access is solved again whenever its pointer changes.
void OriginMemory::Connect(Node to, Node from, OriginRule::Kind kind) {
  if (edges_.insert({to, from, kind}).second) graph_.Derive(to, {kind}, from);
}

Id OriginMemory::SpaceNameOf(Id root) const {
  const Id group = roots_.Group(root);
  const auto overlay = overlays_.find(group);
  return merged_spaces_.Find(overlay != overlays_.end() ? overlay->second : group);
}

void OriginMemory::ReadNumber(const Use& use, const Origins& word) {
  if (use.kind == Use::kLoad) graph_.Seed(use.value, word);
  if (use.kind != Use::kMove) return;
  Node& number = moved_[{use.value, 0}].value;
  const bool is_new = number == 0;
  if (is_new) number = graph_.AddNodes(1);
  graph_.Seed(number, word);
  const Mover mover = movers_[use.value];
  if (const auto bytes = Offsets::MultiplesOf(1).Within(mover.first, mover.end - 1);
      bytes && is_new)
    Add({Use::kStore, number, mover.target, {.start = *bytes, .size = 1}, 0, mover.function});
}

// Like accesses through one crowd share a value, so its members are visited once for them all.
void OriginMemory::Forward(const Use& use, const PointerTarget& crowd) {
  Use inner = use;
  inner.pointer = graph_.MembersOf(crowd.root);
  inner.bytes.start = use.bytes.start + crowd.offsets;
  const uint64_t manner =
      uint64_t{use.bytes.alignment} << 32 | use.bytes.lead << 16 | use.bytes.size << 8 | use.kind;
  const auto [entry, is_new] =
      forwarded_.try_emplace({crowd.root, KeyOf(inner.bytes.start), manner,
                              use.kind == Use::kMove ? use.value : use.seed});
  if (is_new && use.kind != Use::kMove) {
    inner.value = entry->second = graph_.AddNodes(1);
    forwarded_values_.insert(inner.value);
    // Or a loop through a list would make one crowd from another for ever.
    if (forwarded_values_.contains(graph_.MakerOf(crowd.root))) graph_.ForbidCrowd(inner.value);
  }
  if (is_new) Add(inner);
  if (use.kind == Use::kLoad) Connect(use.value, entry->second, OriginRule::kCopy);
  if (use.kind == Use::kStore) Connect(entry->second, use.value, OriginRule::kCopy);
}

OriginMemory::Cell OriginMemory::CellAt(Space& space, const Offsets& offsets, uint32_t seed) {
  const auto number = static_cast<uint32_t>(space.cells.size());
  const auto [entry, is_new] = space.numbers.try_emplace(KeyOf(offsets), number);
  if (!is_new) return space.cells[entry->second];

  const Node read = graph_.AddNodes(offsets.IsExact() ? 1 : 2);
  const Cell made{offsets, read, offsets.IsExact() ? read : read + 1, seed != 0 ? seed : read};
  graph_.Copy(made.read, made.written);
  if (space.outlasts) graph_.Copy(outlasting_, made.written);
  const auto link = [&](const Cell& other) {
    if (!graph_.Spend(1) || !offsets.MayOverlap(kWord, other.offsets, kWord)) return;
    graph_.Copy(made.read, other.written);
    graph_.Copy(other.read, made.written);
  };
  if (offsets.IsExact()) {
    for (const uint32_t other : space.progressions) link(space.cells[other]);
  } else {
    for (const Cell& other : space.cells) link(other);
    space.progressions.push_back(number);
  }
  space.cells.push_back(made);
  for (const auto& [mover, source] : space.movers) Carry(mover, source, made);
  return made;
}

void OriginMemory::Access(const Use& use, Space& space, const Offsets& offsets) {
  const Offsets start = offsets.AlignedOnly(use.bytes.alignment) + Offsets::Exactly(use.bytes.lead);
  const bool is_whole = use.bytes.size == kWord && IsWordAligned(start);
  const auto connect = [&](const Offsets& bytes) {
    const Offsets alike = period_ == 0 ? bytes : bytes + Offsets::MultiplesOf(period_);
    Offsets aligned = alike.AlignedDown(kWord);
    if (graph_.shares_crowds() && space.progressions.size() >= kMostProgressions &&
        !aligned.IsExact())
      aligned = Rounded(aligned);
    const std::optional<Offsets> words =
        aligned.Within(space.size == kEndless ? -kEndless : 0, space.size - 1);
    if (!words) return;
    const Cell cell = CellAt(space, *words, use.seed);
    if (use.kind == Use::kLoad) {
      Connect(use.value, cell.read, is_whole ? OriginRule::kMend : OriginRule::kScramble);
    } else {
      Connect(cell.written, use.value, is_whole ? OriginRule::kCopy : OriginRule::kTear);
    }
  };
  connect(start);
  if (use.bytes.size > use.bytes.alignment && !is_whole)
    connect(start + Offsets::Exactly(use.bytes.size - 1));
}

// The copies of one cell are joined and widened, so a move that shifts its own source ends.
void OriginMemory::Carry(uint32_t mover, const Offsets& source, const Cell& cell) {
  const auto [target, first, end, by_bytes, function] = movers_[mover];
  const std::optional<Offsets> offsets =
      (cell.offsets + -source).Within(first - (kWord - 1), end - 1);
  if (!graph_.Spend(1) || !offsets) return;
  Moved& moved = moved_[{mover, cell.seed}];
  const bool is_new = moved.value == 0;
  if (is_new) moved = {graph_.AddNodes(1), *offsets};
  Connect(moved.value, cell.written, by_bytes ? OriginRule::kSplice : OriginRule::kCopy);
  if (!is_new && !JoinOrWiden(moved.offsets, *offsets, moved.changes)) return;
  ++moved.changes;
  Add({Use::kStore, moved.value, target, {.start = moved.offsets}, cell.seed, function});
}

void OriginMemory::Subscribe(uint32_t mover, Space& space, const Offsets& offsets) {
  if (!space.known_movers.insert({mover, KeyOf(offsets)}).second) return;
  space.movers.emplace_back(mover, offsets);
  for (const Cell& cell : space.cells) Carry(mover, offsets, cell);
}

void OriginMemory::Reach(const Use& use, Space& space, const Offsets& offsets) {
  use.kind == Use::kMove ? Subscribe(use.value, space, offsets) : Access(use, space, offsets);
}

void OriginMemory::VisitBuffer(const Use& use, const Root& buffer, const Offsets& offsets) {
  if (follows_host_ && IsProgramScope(buffer)) {
    ReadNumber(use, {.flags = Origins::kNull | Origins::kSmall});
    return Reach(use, SpaceOf(buffer.id), offsets);
  }
  ReadNumber(use, ForeignWord());
  if (!follows_host_ || buffer.storage != StorageClass::StorageBuffer) return;
  constexpr uint32_t kLargestPointer = 8;
  Reach(use, HostSpaceOf(buffer.id), offsets + Offsets::MultiplesOf(kLargestPointer));
}

void OriginMemory::VisitRoot(const Use& use, const PointerTarget& target) {
  const Root* root = roots_.Find(target.root);
  const Offsets offsets = target.offsets + use.bytes.start;
  if (root != nullptr && IsBufferClass(root->storage)) return VisitBuffer(use, *root, offsets);
  if (root != nullptr && root->is_fixed) ReadNumber(use, ForeignWord());
  Reach(use, SpaceOf(target.root), offsets);
}

void OriginMemory::Visit(uint32_t token) {
  const Use& use = uses_[token];
  const Origins& pointer = graph_[use.pointer];
  // Visits add nodes, which ends that reference.
  const absl::InlinedVector<PointerTarget, kMostTargets> targets(pointer.targets.begin(),
                                                                 pointer.targets.end());
  const bool is_small_address = pointer.Has(Origins::kSmall) && graph_.phase() == Phase::kNumbers &&
                                (!pointer.IsLogical() || graph_.is_coarse());
  const bool is_address = has_addresses_ && (pointer.Has(Origins::kNumber) || is_small_address);
  if (is_address) ReadNumber(use, ForeignWord());
  if (is_address && follows_host_) Reach(use, HostSpaceOf(use.function), Offsets::MultiplesOf(1));
  for (const PointerTarget& target : targets) {
    if (!graph_.Spend(1)) return;
    if (IsCrowd(target.root)) {
      Forward(use, target);
    } else if (graph_.unifies()) {
      VisitClass(token, target);
    } else {
      VisitRoot(use, target);
    }
  }
}

}  // namespace qptr::ir
