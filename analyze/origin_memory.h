// What memory holds, for the provenance analysis. Internal.
//
// Memory is words, and time is ignored: a load gets what any store to its words may leave. Each
// root has a cell for every word, and for every progression of words, that some access names. What
// a buffer or an address holds is a number, as the contract says, and is not followed.
//
// With flat pointers it is followed. A program's buffers, and all that its addresses reach, are
// then one memory, since the host may make them overlap in any way that keeps pointers aligned.
// Only the program-scope buffer is a memory of its own.
//
// Without fields, all words that are a pointer's size apart have one cell. The two words of a
// pointer stay apart, or none would come back from memory whole.

#ifndef QPTR_ANALYZE_ORIGIN_MEMORY_H_
#define QPTR_ANALYZE_ORIGIN_MEMORY_H_

#include <array>
#include <cstdint>
#include <deque>
#include <memory_resource>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyze/hash_index.h"
#include "analyze/offsets.h"
#include "analyze/origin_graph.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/disjoint_sets.h"
#include "qptr/id_map.h"
#include "qptr/shape.h"

namespace qptr::ir {

class OriginMemory {
 public:
  using Node = OriginGraph::Node;

  // At most one word of a scalar that starts at `start` from a pointer.
  struct Bytes {
    Offsets start = {};
    uint32_t alignment = 1;  // That the scalar's address is promised to have.
    uint32_t lead = 0;       // From the start of the scalar.
    uint32_t size = 4;
  };

  // A target that is no root has a memory of its own, which nothing outside sees. Words that lie
  // `period` bytes apart are one, unless that is 0.
  OriginMemory(const Module& module, const CallGraph& calls, const Roots& roots, OriginGraph& graph,
               size_t instructions, uint32_t period);

  // Functions of one program get the same number, and read the same behind an address.
  Id ProgramOf(Id function) const { return follows_host_ ? programs_.Find(function) : 0; }
  // Says which function the next accesses are in.
  void Enter(Id function) { function_ = function; }

  // Makes two roots one memory. Before any access.
  void Overlay(Id root, Id other) { overlays_[roots_.Group(root)] = roots_.Group(other); }

  // Says that `root` has no more bytes than these. Before any access. A class may yet get more.
  void Bound(Id root, int64_t size) {
    if (!graph_.unifies()) spaces_[SpaceOf(root)].size = size;
  }

  void Load(Node value, Node pointer, const Bytes& bytes);
  void Store(Node value, Node pointer, const Bytes& bytes);
  // Copies the bytes from `first` to `end` past `source`, each to the same place past `target`.
  // One `by_bytes` may stop within a word.
  void Move(Node target, Node source, int64_t first, int64_t end, bool by_bytes = false);

  // What the graph calls when a pointer has changed.
  void Visit(uint32_t token);
  // What it calls when two classes have become the first.
  void Unify(Id kept, Id other);

  // Once solved: what is written to a target that is no root, by cell.
  std::vector<Node> WrittenCellsOf(Id own);

 private:
  struct Use {
    enum Kind : uint8_t { kLoad, kStore, kMove };

    Kind kind;
    Node value;  // Of a move: its number.
    Node pointer;
    Bytes bytes;
    uint32_t seed = 0;  // Of a store that a move makes.
    Id function = 0;
    Id listed = 0;  // The latest class among whose visitors it is.
    // What visits have done, so that the next does only what is new.
    TargetSet visited = 0;
    bool has_visited_addresses = false;
    bool is_postponed = false;
    OriginRule::Kind last_rule = OriginRule::kCopy;
    Node last_cell = 0;
  };

  struct Mover {
    Node target;
    int64_t first;
    int64_t end;
    bool by_bytes;
    Id function;
  };

  using SpaceNumber = uint32_t;  // From 1, as cells are numbered.

  // The reads and the writes of a progression have a cell each, so that two progressions meet only
  // if they overlap.
  enum Role : uint8_t { kOneWord, kReads, kWrites };

  struct Cell {
    Offsets offsets;
    Node node;
    uint32_t seed;      // Names the cell that this is a moved copy of, or else this one.
    uint32_t previous;  // Of its role in its space.
    SpaceNumber space;
    Role role;
  };

  // What one move has taken from the copies of one cell, and where that lies from its start.
  struct Moved {
    Node value = 0;
    Offsets offsets;
    uint8_t changes = 0;
  };

  using Key = std::tuple<int64_t, int64_t, int64_t, uint32_t>;

  struct Space {
    int64_t size = kEndless;
    bool outlasts = false;                    // The dispatch, so that another program may read it.
    std::array<uint32_t, 3> last_cells = {};  // By role.
    uint32_t first_cell = 0;
    uint32_t cells = 0;
    uint32_t progressions = 0;      // Among them.
    std::vector<Node> known_words;  // Of cells of one word, by offset, as far as those lie densely.
    std::vector<std::pair<uint32_t, Offsets>> movers;  // Each with where its source points.
  };

  enum RootKind : uint8_t { kOwn, kFixed, kForeign, kProgramScope, kHost };

  struct RootClass {
    std::vector<Id> delegates;       // One root of each kind that it has.
    std::vector<uint32_t> visitors;  // The uses that have reached it.
  };

  static Key KeyOf(const Offsets& offsets) {
    return {offsets.least, offsets.greatest, offsets.anchor, offsets.stride};
  }

  // Calls `visit(const Cell&)` for each. Adding a cell ends the reference.
  template <typename Visit>
  void ForEachCell(SpaceNumber space, Role role, Visit visit) const {
    for (uint32_t at = spaces_[space].last_cells[role]; at != 0; at = cells_[at].previous)
      visit(cells_[at]);
  }

  void FollowHostMemory(const Module& module, const CallGraph& calls);
  uint32_t WatchLastUse();
  void AddNow(Use::Kind kind, Node value, Node pointer, const Bytes& bytes);
  void AddLater(const Use& use);
  void ReadNumber(const Use& use, NodeFacts word);
  bool IsCostly(TargetSet targets);
  void VisitRoot(Use& use, const PointerTarget& target);
  void VisitBuffer(Use& use, const Root& buffer, const Offsets& offsets);
  void Reach(Use& use, SpaceNumber space, const Offsets& offsets);
  void Forward(const Use& use, const PointerTarget& crowd);
  void Access(Use& use, SpaceNumber space, const Offsets& offsets);
  std::optional<Offsets> WordsAt(const Space& space, const Offsets& bytes) const;
  void Subscribe(uint32_t mover, SpaceNumber space, const Offsets& offsets);
  void Carry(uint32_t mover, const Offsets& source, const Cell& cell);
  Node WordAt(SpaceNumber space, int64_t offset, uint32_t seed);
  Node CellAt(SpaceNumber space, const Offsets& offsets, Role role, uint32_t seed);
  void Link(const Cell& made);
  Id SpaceNameOf(Id root) const;
  SpaceNumber SpaceIn(IdMap<SpaceNumber>& numbers, Id name);
  SpaceNumber SpaceOf(Id root) { return SpaceIn(root_spaces_, SpaceNameOf(root)); }
  SpaceNumber HostSpaceOf(Id member) { return SpaceIn(host_spaces_, programs_.Find(member)); }

  // In origin_classes.cc.
  std::pair<RootKind, Id> KindOf(Id id) const;
  RootClass& ClassNamed(Id name);
  void VisitClass(uint32_t token, const PointerTarget& target);
  void MergeSpaces(Id a, Id b);

  OriginGraph& graph_;
  const Roots& roots_;
  const uint32_t period_;
  const bool follows_host_;
  DisjointSets programs_;
  Id function_ = 0;
  bool has_addresses_ = true;
  // If there are several programs: a node that has a target if any leaves a pointer behind, and one
  // that always has.
  Node outlasting_ = 0;
  Node any_pointer_ = 0;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::deque<Use> uses_{&memory_};
  std::vector<Mover> movers_;
  absl::flat_hash_map<Id, Id> overlays_;
  std::vector<Space> spaces_;
  IdMap<SpaceNumber> root_spaces_;
  IdMap<SpaceNumber> host_spaces_;  // By program.
  std::vector<Cell> cells_;
  HashIndex cell_index_;
  absl::flat_hash_set<std::tuple<SpaceNumber, uint32_t, Key>> subscriptions_;
  // The accesses that have been passed on to the members of a crowd, and their values.
  absl::flat_hash_map<std::tuple<Id, Key, uint64_t, uint64_t>, Node> forwarded_;
  absl::flat_hash_set<Node> forwarded_values_;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Moved> moved_;  // By move and seed.
  absl::flat_hash_map<Id, RootClass> classes_;
  DisjointSets merged_spaces_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_MEMORY_H_
