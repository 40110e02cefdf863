// Nests an outline into SPIR-V's constructs, and finds the way that each edge takes through them.
// Internal.
//
// Each construct ends in a *landing*, which is mostly its merge block. An edge to a join is a
// *jump*. It goes from landing to landing, each time as far as one branch may go without passing
// its target. Where jumps that share a landing part again, a test of the *state* tells them apart.
//
// A step with several joins has a *row* of constructs. Its own comes first. Each join but the last
// then stands in a selection, which control skips if it is on its way further.

#ifndef QPTR_STRUCTURE_CONSTRUCTS_H_
#define QPTR_STRUCTURE_CONSTRUCTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/graph.h"
#include "structure/outline.h"
#include "structure/steps.h"
#include "structure/tables.h"

namespace qptr::ir::structure {

struct Construct {
  enum Kind : uint8_t {
    kIf,
    kSwitch,
    kLoop,
    kBody,  // A loop without its continue target, which is the landing.
    kCase,  // A case that falls through. The next one is the landing.
  };
  // The jumps with a state from `first_state` up to that of the next exit go to this landing.
  struct Exit {
    uint32_t construct = 0;
    uint32_t first_state = 0;
  };

  Kind kind = kIf;
  Node head = 0;  // The step that opens it or its row.
  uint32_t outer = kNoNode;
  uint32_t depth = 0;    // It grows inwards, and is the same within a row.
  uint32_t nesting = 0;  // As SPIR-V counts.
  // The innermost loop, and the innermost switch within that. Each may be the construct itself.
  uint32_t loop = kNoNode, breakable = kNoNode;
  uint32_t last = 0;    // Of its row, whose constructs are numbered in order.
  Node join = kNoNode;  // What comes after the landing.

  absl::InlinedVector<Exit, 1> exits = {};  // Only the last of a row has any.
  bool needs_state = false;  // Its landing tests the state, or leads to one that does.
};

class Constructs {
 public:
  // A step, or the landing of a construct.
  struct Stop {
    bool is_landing = false;
    uint32_t number = 0;
  };
  struct Place {
    uint32_t around = kNoNode;   // The construct that its terminator is in.
    uint32_t own = kNoNode;      // The one that it opens.
    uint32_t scope = kNoNode;    // A switch of one case around that, for breaks to its last join.
    uint32_t arrival = kNoNode;  // The one that it is the join of.
    uint32_t state = 0;          // Of the jumps to it.
    // Of `arrival`. Jumps may lead anywhere, and this spares them a second miss of the cache.
    uint32_t arrival_depth = 0;
    Construct::Kind arrival_kind = Construct::kIf;
  };

  Constructs(const Steps& steps, const Outline& outline);

  // If this is past SPIR-V's limit, no jump has its way.
  uint32_t nesting() const { return nesting_; }
  uint32_t size() const { return constructs_.size(); }
  const Construct& operator[](uint32_t number) const { return constructs_[number]; }
  const Place& place(Node step) const { return places_[step]; }
  // In the order of the output.
  std::span<const Stop> stops() const { return stops_; }

  // The construct at whose landing an edge arrives first, or kNoNode if it is no jump.
  uint32_t FirstLanding(Node from, Node to) const;

 private:
  struct Task {
    Stop stop;
    uint32_t around = kNoNode;
  };

  // A jump whose first landing is not the one that its target follows.
  struct Jump {
    uint32_t landing = 0;
    Node to = 0;
  };

  void Nest();
  void Open(Node step, uint32_t around);
  void OpenRow(Node step, Nodes joins, uint32_t around);
  void PlanArms(Node step, Node last_arm);
  uint32_t Add(Construct::Kind kind, Node head, uint32_t outer, Node join);
  void PlanStep(Node step, uint32_t around) { tasks_.push_back({{false, step}, around}); }
  void PlanLanding(uint32_t construct) { tasks_.push_back({{true, construct}}); }

  uint32_t Hop(uint32_t around, Node target) const;
  bool Arrives(uint32_t construct, Node target) const;
  void FindLongJumps();
  bool FindScopes();
  void NumberStates();
  void Route();

  const Steps& steps_;
  const Outline& outline_;
  Table<bool> has_scope_;
  std::vector<Construct> constructs_;
  Table<Place> places_;
  absl::InlinedVector<Stop, 2 * kUsualSteps> stops_;
  List<Task> tasks_;  // The next is the last.
  List<Jump> long_jumps_;
  uint32_t nesting_ = 0;
  bool has_rows_ = false;  // Of more than one construct.
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_CONSTRUCTS_H_
