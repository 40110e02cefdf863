#include "analyze/origin_memory.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "analyze/crowds.h"
#include "analyze/programs.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kWord = 4;

bool IsProgramScope(const Root& root) { return (root.flags & kProgramScopeVariable) != 0; }

// Each progression is linked to all the cells that it overlaps. Past this many, a kernel that has
// used up its exact steps makes only rounded ones.
constexpr size_t kMostProgressions = 64;

// With more cells than this, linking a progression costs more than solving in a worse order.
constexpr size_t kManyCells = 512;

// In such a memory these get no progression, and are reached word by word.
bool AreFew(const Offsets& offsets) {
  constexpr int64_t kMostWords = 8;
  return offsets.greatest - offsets.least < kMostWords * offsets.stride;
}

// There are few progressions like these, so making them early wastes little.
bool FillsMemory(const Offsets& offsets) {
  return offsets.least == -kEndless && offsets.greatest == kEndless && offsets.stride <= 2 * kWord;
}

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

constexpr NodeFacts kForeignWord = {.flags = Origins::kNumber, .outside_bits = 8 * kWord};

}  // namespace

OriginMemory::OriginMemory(const Module& module, const CallGraph& calls, const Roots& roots,
                           OriginGraph& graph, size_t instructions, uint32_t period)
    : graph_(graph),
      roots_(roots),
      period_(period),
      follows_host_(module.HasFlatPointers()),
      memory_((instructions / 4 + 16) * sizeof(Use)),
      cell_index_(instructions / 8) {
  spaces_.reserve(roots.all().size() + 2);
  spaces_.emplace_back();
  cells_.reserve(instructions / 8 + 1);
  cells_.emplace_back();
  if (follows_host_) FollowHostMemory(module, calls);
}

// A pointer into a buffer names its binding. So where one program has left a pointer, another may
// find one into any of its own buffers.
void OriginMemory::FollowHostMemory(const Module& module, const CallGraph& calls) {
  programs_ = FindPrograms(module, calls, roots_);
  has_addresses_ = module.MayHaveAddresses();
  IdMap<Targets> buffers;  // By program.
  for (const Root& root : roots_.all()) {
    if (root.storage == StorageClass::StorageBuffer)
      buffers[programs_.Find(root.id)].push_back({root.id, Offsets::MultiplesOf(1)});
  }
  if (buffers.values().size() < 2) return;
  outlasting_ = graph_.AddNodes(1);
  any_pointer_ = graph_.AddNodes(1);
  graph_.Seed(any_pointer_, {.targets = graph_.sets().Of(buffers.values()[0][0])});
  for (Targets own : buffers.values()) {
    SortAndJoin(own);
    const Node found = graph_.AddNodes(2);
    graph_.ForbidUnifying(found);
    graph_.ForbidUnifying(found + 1);
    graph_.Seed(found + 1, {.flags = Origins::kBlurred, .targets = graph_.sets().Of(own)});
    graph_.Derive(found, {OriginRule::kIfLogical}, outlasting_, found + 1);
    const auto may_hold = [&](SpaceNumber space) {
      spaces_[space].outlasts = true;
      graph_.Copy(CellAt(space, Offsets::MultiplesOf(kWord), kWrites, 0), found);
    };
    may_hold(HostSpaceOf(own.front().root));
    for (const PointerTarget& buffer : own) {
      if (IsProgramScope(*roots_.Find(buffer.root))) may_hold(SpaceOf(buffer.root));
    }
  }
}

// Gives its token.
uint32_t OriginMemory::WatchLastUse() {
  const auto token = static_cast<uint32_t>(uses_.size() - 1);
  graph_.Watch(token, uses_.back().pointer);
  return token;
}

void OriginMemory::AddNow(Use::Kind kind, Node value, Node pointer, const Bytes& bytes) {
  if (pointer == 0 || !graph_.Spend(1)) return;
  // Most accesses are to a known place in a variable.
  if (const NodeFacts facts = graph_[pointer];
      graph_.IsClosed(pointer) && facts.flags == 0 && graph_.sets()[facts.targets].size() == 1) {
    Use use{kind, value, pointer, bytes, 0, function_};
    return VisitRoot(use, graph_.sets()[facts.targets].front());
  }
  uses_.emplace_back(kind, value, pointer, bytes, 0, function_);
  Visit(WatchLastUse());
}

// For the uses that a visit makes.
void OriginMemory::AddLater(const Use& use) {
  if (use.pointer == 0) return;
  uses_.push_back(use);
  graph_.Schedule(WatchLastUse());
}

void OriginMemory::Load(Node value, Node pointer, const Bytes& bytes) {
  if (value != 0) AddNow(Use::kLoad, value, pointer, bytes);
}

void OriginMemory::Store(Node value, Node pointer, const Bytes& bytes) {
  if (value != 0) AddNow(Use::kStore, value, pointer, bytes);
}

void OriginMemory::Move(Node target, Node source, int64_t first, int64_t end, bool by_bytes) {
  movers_.push_back({target, first, end, by_bytes, function_});
  AddNow(Use::kMove, static_cast<uint32_t>(movers_.size() - 1), source, {});
}

std::vector<OriginMemory::Node> OriginMemory::WrittenCellsOf(Id own) {
  std::vector<Node> nodes;
  for (const Role role : {kOneWord, kWrites})
    ForEachCell(SpaceOf(own), role, [&](const Cell& cell) { nodes.push_back(cell.node); });
  std::ranges::sort(nodes);
  return nodes;
}

OriginMemory::SpaceNumber OriginMemory::SpaceIn(IdMap<SpaceNumber>& numbers, Id name) {
  SpaceNumber& number = numbers[name];
  if (number != 0) return number;
  spaces_.emplace_back();
  return number = static_cast<SpaceNumber>(spaces_.size() - 1);
}

Id OriginMemory::SpaceNameOf(Id root) const {
  const Id group = roots_.Group(root);
  const auto overlay = overlays_.find(group);
  return merged_spaces_.Find(overlay != overlays_.end() ? overlay->second : group);
}

void OriginMemory::ReadNumber(const Use& use, NodeFacts word) {
  if (use.kind == Use::kLoad) graph_.Seed(use.value, word);
  if (use.kind != Use::kMove) return;
  Node& number = moved_[{use.value, 0}].value;
  const bool is_new = number == 0;
  if (is_new) number = graph_.AddNodes(1);
  graph_.Seed(number, word);
  const Mover mover = movers_[use.value];
  if (const auto bytes = Offsets::MultiplesOf(1).Within(mover.first, mover.end - 1);
      bytes && is_new)
    AddLater({Use::kStore, number, mover.target, {.start = *bytes, .size = 1}, 0, mover.function});
}

// Like accesses through one crowd share a value, so its members are visited once for them all.
void OriginMemory::Forward(const Use& use, const PointerTarget& crowd) {
  Use inner{use.kind, use.value, graph_.MembersOf(crowd.root), use.bytes, use.seed, use.function};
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
  if (is_new) AddLater(inner);
  if (use.kind == Use::kLoad) graph_.Copy(use.value, entry->second);
  if (use.kind == Use::kStore) graph_.Copy(entry->second, use.value);
}

// What is written to a cell is read from all that overlap it.
void OriginMemory::Link(const Cell& made) {
  for (const Role role : {kOneWord, kWrites, kReads}) {
    if (role == made.role || !graph_.Spend(0)) continue;
    const bool reads = made.role == kReads || role == kWrites;
    ForEachCell(made.space, role, [&](const Cell& other) {
      if (!graph_.Spend(1) || !made.offsets.MayOverlap(kWord, other.offsets, kWord)) return;
      reads ? graph_.Copy(made.node, other.node) : graph_.Copy(other.node, made.node);
    });
  }
  if (made.role == kReads) return;
  const Space& space = spaces_[made.space];
  if (space.outlasts) graph_.Derive(outlasting_, {OriginRule::kIfLogical}, made.node, any_pointer_);
  for (const auto& [mover, source] : space.movers) Carry(mover, source, made);
}

OriginMemory::Node OriginMemory::CellAt(SpaceNumber space, const Offsets& offsets, Role role,
                                        uint32_t seed) {
  if (offsets.IsExact()) role = kOneWord;
  const auto next = static_cast<uint32_t>(cells_.size());
  const auto matches = [&](uint32_t known) {
    const Cell& cell = cells_[known];
    return cell.offsets == offsets && cell.space == space && cell.role == role;
  };
  // Most variables have one cell, so the first is not in the index.
  uint32_t& first = spaces_[space].first_cell;
  if (first == 0) first = next;
  const uint32_t number = first == next || matches(first)
                              ? first
                              : cell_index_.FindOrAdd(HashOf(space, offsets) + role, next, matches);
  if (number != next) return cells_[number].node;

  const uint32_t previous = std::exchange(spaces_[space].last_cells[role], number);
  ++spaces_[space].cells;
  if (role != kOneWord) ++spaces_[space].progressions;
  Link(cells_.emplace_back(offsets, graph_.AddNodes(1), seed != 0 ? seed : number, previous, space,
                           role));
  return cells_.back().node;
}

// In a large memory, a search of the index and a look at the cell would each miss the cache.
OriginMemory::Node OriginMemory::WordAt(SpaceNumber space, int64_t offset, uint32_t seed) {
  constexpr uint32_t kFewCells = 8, kWordsPerCell = 16;
  const uint64_t number = static_cast<uint64_t>(offset) / kWord, cells = spaces_[space].cells;
  if (cells < kFewCells || number >= kWordsPerCell * cells)
    return CellAt(space, Offsets::Exactly(offset), kOneWord, seed);
  std::vector<Node>& known = spaces_[space].known_words;
  if (number >= known.size()) known.resize(2 * number + 1);
  if (known[number] == 0) known[number] = CellAt(space, Offsets::Exactly(offset), kOneWord, seed);
  return known[number];
}

// The words of the space that have these bytes, if it has any.
std::optional<Offsets> OriginMemory::WordsAt(const Space& space, const Offsets& bytes) const {
  if (period_ == 0 && bytes.IsExact() && bytes.least >= 0 &&
      bytes.least < std::min(space.size, kEndless / 4))
    return Offsets::Exactly(RoundDown(bytes.least, kWord));
  const Offsets alike = period_ == 0 ? bytes : bytes + Offsets::MultiplesOf(period_);
  Offsets words = alike.AlignedDown(kWord);
  if (graph_.shares_crowds() && space.progressions >= kMostProgressions && !words.IsExact())
    words = Rounded(words);
  return words.Within(space.size == kEndless ? -kEndless : 0, space.size - 1);
}

void OriginMemory::Access(Use& use, SpaceNumber space, const Offsets& offsets) {
  Offsets start = offsets.IsExact() ? offsets : offsets.AlignedOnly(use.bytes.alignment);
  if (use.bytes.lead != 0) start = start + Offsets::Exactly(use.bytes.lead);
  const bool is_whole = use.bytes.size == kWord && start.AreMultiplesOf(kWord);
  const bool loads = use.kind == Use::kLoad;
  const OriginRule::Kind rule = loads ? (is_whole ? OriginRule::kMend : OriginRule::kScramble)
                                      : (is_whole ? OriginRule::kCopy : OriginRule::kTear);
  const auto connect_cell = [&](Node cell) {
    // All of a program's buffers lead to the same few cells.
    if (cell == use.last_cell && rule == use.last_rule) return;
    use.last_cell = cell;
    use.last_rule = rule;
    graph_.Derive(loads ? use.value : cell, rule, loads ? cell : use.value);
  };
  const auto connect = [&](const Offsets& bytes) {
    const std::optional<Offsets> words = WordsAt(spaces_[space], bytes);
    if (!words) return;
    if (words->IsExact()) return connect_cell(WordAt(space, words->least, use.seed));
    if (spaces_[space].cells <= kManyCells || !AreFew(*words))
      return connect_cell(CellAt(space, *words, loads ? kReads : kWrites, use.seed));
    for (int64_t word = words->least; word <= words->greatest; word += words->stride)
      connect_cell(WordAt(space, word, use.seed));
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
  graph_.Derive(moved.value, by_bytes ? OriginRule::kSplice : OriginRule::kCopy, cell.node);
  if (!is_new && !JoinOrWiden(moved.offsets, *offsets, moved.changes)) return;
  ++moved.changes;
  AddLater({Use::kStore, moved.value, target, {.start = moved.offsets}, cell.seed, function});
}

void OriginMemory::Subscribe(uint32_t mover, SpaceNumber space, const Offsets& offsets) {
  if (!subscriptions_.insert({space, mover, KeyOf(offsets)}).second) return;
  spaces_[space].movers.emplace_back(mover, offsets);
  for (const Role role : {kOneWord, kWrites})
    ForEachCell(space, role, [&](const Cell& cell) { Carry(mover, offsets, cell); });
}

void OriginMemory::Reach(Use& use, SpaceNumber space, const Offsets& offsets) {
  use.kind == Use::kMove ? Subscribe(use.value, space, offsets) : Access(use, space, offsets);
}

void OriginMemory::VisitBuffer(Use& use, const Root& buffer, const Offsets& offsets) {
  if (follows_host_ && IsProgramScope(buffer)) {
    ReadNumber(use, {.flags = Origins::kNull | Origins::kSmall});
    return Reach(use, SpaceOf(buffer.id), offsets);
  }
  ReadNumber(use, kForeignWord);
  if (!follows_host_ || buffer.storage != StorageClass::StorageBuffer) return;
  constexpr uint32_t kLargestPointer = 8;
  Reach(use, HostSpaceOf(buffer.id), offsets + Offsets::MultiplesOf(kLargestPointer));
}

void OriginMemory::VisitRoot(Use& use, const PointerTarget& target) {
  const Root* root = roots_.Find(target.root);
  const Offsets offsets = target.offsets + use.bytes.start;
  if (root != nullptr && IsBufferClass(root->storage)) return VisitBuffer(use, *root, offsets);
  if (root != nullptr && root->is_fixed) ReadNumber(use, kForeignWord);
  Reach(use, SpaceOf(target.root), offsets);
}

// Whether an access may make a progression in a large memory. Such accesses go last and one by one.
// Many pointers have then grown as far as they will, and need none for the offsets on their way.
bool OriginMemory::IsCostly(TargetSet targets) {
  if (cells_.size() <= kManyCells) return false;
  return std::ranges::any_of(graph_.sets()[targets], [&](const PointerTarget& target) {
    return !target.offsets.IsExact() && !FillsMemory(target.offsets) && !IsCrowd(target.root) &&
           spaces_[root_spaces_.ValueOr(SpaceNameOf(target.root))].cells > kManyCells;
  });
}

void OriginMemory::Visit(uint32_t token) {
  Use& use = uses_[token];
  const NodeFacts pointer = graph_[use.pointer];
  const bool is_small_address = pointer.Has(Origins::kSmall) && graph_.phase() == Phase::kNumbers &&
                                (!pointer.IsLogical() || graph_.is_coarse());
  const bool is_address = has_addresses_ && (pointer.Has(Origins::kNumber) || is_small_address);
  if (is_address && !std::exchange(use.has_visited_addresses, true)) {
    ReadNumber(use, kForeignWord);
    if (follows_host_) Reach(use, HostSpaceOf(use.function), Offsets::MultiplesOf(1));
  }
  if (graph_.is_idle()) {
    use.is_postponed = false;
  } else if (use.is_postponed || (use.visited != pointer.targets && IsCostly(pointer.targets))) {
    if (!std::exchange(use.is_postponed, true)) graph_.Postpone(token);
    return;
  }
  TargetSpan visited = graph_.sets()[std::exchange(use.visited, pointer.targets)];
  for (const PointerTarget& target : graph_.sets()[pointer.targets]) {
    if (!graph_.Spend(1)) return;
    while (!visited.empty() && visited.front().root < target.root) visited = visited.subspan(1);
    if (!visited.empty() && visited.front() == target) continue;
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
