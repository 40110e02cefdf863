#include "structure/constructs.h"

#include <algorithm>
#include <utility>

namespace qptr::ir::structure {

Constructs::Constructs(const Steps& steps, const Outline& outline)
    : steps_(steps), outline_(outline), has_scope_(steps.size(), false), places_(steps.size()) {
  constructs_.reserve(steps.size());
  stops_.reserve(2 * steps.size());
  Nest();
  if (FindScopes()) {
    places_.fill({});
    Nest();
  }
  if (nesting_ > kMostNesting) return;
  if (!long_jumps_.empty() || has_rows_) Route();
}

void Constructs::Nest() {
  constructs_.clear();
  stops_.resize(0);  // To clear these would free them.
  long_jumps_.resize(0);
  nesting_ = 0;
  has_rows_ = false;
  for (tasks_.emplace_back(); !tasks_.empty();) {
    const Task task = tasks_.back();
    tasks_.pop_back();
    stops_.push_back(task.stop);
    if (task.stop.is_landing) continue;
    // The step plans what comes after it in order.
    const size_t planned = tasks_.size();
    Open(task.stop.number, task.around);
    std::reverse(tasks_.begin() + planned, tasks_.end());
  }
  if (nesting_ <= kMostNesting) FindLongJumps();
}

void Constructs::Open(Node step, uint32_t around) {
  const uint32_t outside = around;
  Nodes joins = outline_.joins(step);
  if (has_scope_[step]) {
    around = places_[step].scope = Add(Construct::kSwitch, step, outside, joins.back());
    joins = joins.first(joins.size() - 1);
  }
  const Nodes arms = outline_.arms(step);
  const bool is_plain = !steps_[step].is_switch && steps_[step].kind != Step::kLoop;
  if (is_plain && joins.empty() && arms.size() <= 1) {
    // Any other edge is a jump, and a branch to a landing needs no construct.
    places_[step].around = around;
    if (!arms.empty()) PlanStep(arms.front(), around);
  } else {
    const Construct::Kind kind = around == kNoNode ? Construct::kIf : constructs_[around].kind;
    const bool may_break = kind == Construct::kSwitch || kind == Construct::kBody;
    const Node last_arm = joins.empty() ? outline_.LastArm(step, may_break) : kNoNode;
    if (last_arm != kNoNode) joins = Nodes(&last_arm, 1);
    OpenRow(step, joins, around);
    PlanArms(step, last_arm);
    const uint32_t own = places_[step].own;
    for (uint32_t at = own; at <= constructs_[own].last; ++at) {
      PlanLanding(at);
      const Node join = constructs_[at].join;
      if (join != kNoNode) PlanStep(join, at == constructs_[at].last ? around : at + 1);
    }
  }
  if (has_scope_[step]) {
    PlanLanding(places_[step].scope);
    PlanStep(outline_.joins(step).back(), outside);
  }
}

void Constructs::OpenRow(Node step, Nodes joins, uint32_t around) {
  const Construct::Kind kind = steps_[step].kind == Step::kLoop ? Construct::kLoop
                               : steps_[step].is_switch         ? Construct::kSwitch
                                                                : Construct::kIf;
  const uint32_t own = Add(kind, step, around, joins.empty() ? kNoNode : joins.front());
  places_[step].own = places_[step].around = own;
  if (joins.size() <= 1) return;
  has_rows_ = true;
  for (size_t at = 1; at < joins.size(); ++at) Add(Construct::kIf, step, around, joins[at]);
  for (uint32_t at = own; at < size(); ++at) constructs_[at].last = size() - 1;
}

void Constructs::PlanArms(Node step, Node last_arm) {
  const uint32_t own = places_[step].own;
  if (steps_[step].kind == Step::kLoop) {
    const Node continue_target = steps_[step].value;
    PlanStep(steps_[step].next.front(), Add(Construct::kBody, step, own, continue_target));
    PlanStep(continue_target, own);
    return;
  }
  for (Node arm : outline_.arms(step)) {
    if (arm == last_arm) continue;
    for (; outline_.next_case(arm) != kNoNode; arm = outline_.next_case(arm)) {
      PlanStep(arm, Add(Construct::kCase, step, own, outline_.next_case(arm)));
    }
    PlanStep(arm, own);
  }
}

uint32_t Constructs::Add(Construct::Kind kind, Node head, uint32_t outer, Node join) {
  const uint32_t number = size();
  const bool has_merge = kind != Construct::kBody && kind != Construct::kCase;
  Construct& added = constructs_.emplace_back();
  if (outer != kNoNode) {
    const Construct& around = constructs_[outer];
    added.depth = around.depth;
    added.nesting = around.nesting;
    added.loop = around.loop;
    added.breakable = around.breakable;
  }
  added.kind = kind;
  added.head = head;
  added.outer = outer;
  added.depth += 1;
  added.nesting += has_merge ? 1 : 0;
  added.last = number;
  added.join = join;
  if (kind == Construct::kSwitch) added.breakable = number;
  if (kind == Construct::kLoop) {
    added.loop = number;
    added.breakable = kNoNode;
  }
  if (join != kNoNode) {
    places_[join].arrival = number;
    places_[join].arrival_depth = added.depth;
    places_[join].arrival_kind = kind;
  }
  nesting_ = std::max(nesting_, added.nesting);
  return number;
}

// A break, a continue or a branch to the innermost landing: the farthest that does not overshoot.
uint32_t Constructs::Hop(uint32_t around, Node target) const {
  const Place& place = places_[target];
  const auto serves = [&](uint32_t construct) {
    return construct != kNoNode && constructs_[construct].depth >= place.arrival_depth;
  };
  if (serves(constructs_[around].loop)) return constructs_[around].loop;
  if (place.arrival_kind == Construct::kBody) return place.arrival;
  return serves(constructs_[around].breakable) ? constructs_[around].breakable : around;
}

// Whether a jump to `target` has reached that one's row.
bool Constructs::Arrives(uint32_t construct, Node target) const {
  return constructs_[construct].depth == places_[target].arrival_depth;
}

uint32_t Constructs::FirstLanding(Node from, Node to) const {
  const uint32_t arrival = places_[to].arrival;
  if (arrival == kNoNode || IsBackEdge(steps_, from, to)) return kNoNode;
  if (places_[to].arrival_kind == Construct::kCase && constructs_[arrival].head == from)
    return kNoNode;
  return Hop(places_[from].around, to);
}

void Constructs::FindLongJumps() {
  for (Node from = 0; from < steps_.size(); ++from) {
    FetchTargetsAhead(steps_, from, [&](Node to) { return &places_[to]; });
    for (const Node to : steps_[from].next) {
      const uint32_t landing = FirstLanding(from, to);
      if (landing != kNoNode && landing != places_[to].arrival)
        long_jumps_.push_back({landing, to});
    }
  }
}

// A scope lets a jump break to a step's last join, where it would have had to get past another.
// Jumps that go further would have to get past the scope's own landing, so they rule it out.
bool Constructs::FindScopes() {
  bool found = false;
  for (auto [landing, to] : long_jumps_) {
    const uint32_t arrival = places_[to].arrival;
    const Node head = constructs_[arrival].head;
    if (constructs_[places_[head].own].kind != Construct::kIf || has_scope_[head]) continue;
    const Nodes joins = outline_.joins(head);
    if (joins.empty() || joins.back() != to || outline_.IsPassedBy(head, to)) continue;
    while (constructs_[landing].join == kNoNode) landing = Hop(constructs_[landing].outer, to);
    if (landing != arrival && constructs_[landing].kind == Construct::kIf) {
      has_scope_[head] = found = true;
    }
  }
  return found;
}

// States grow with the distance of their targets, so those that take one exit form a range.
void Constructs::NumberStates() {
  List<uint64_t> targets;  // Each is the low half, under its depth.
  for (const Construct& construct : constructs_) {
    if (construct.join != kNoNode)
      targets.push_back(uint64_t{construct.depth} << 32 | construct.join);
  }
  std::ranges::sort(targets, std::ranges::greater());
  uint32_t state = 0;
  for (const uint64_t target : targets) places_[static_cast<Node>(target)].state = state++;
}

void Constructs::Route() {
  NumberStates();
  const auto arrives = [&](const Jump& jump) { return Arrives(jump.landing, jump.to); };
  long_jumps_.erase(std::ranges::remove_if(long_jumps_, arrives).begin(), long_jumps_.end());
  std::ranges::sort(long_jumps_, {}, [&](const Jump& jump) { return places_[jump.to].state; });
  const auto depth_of = [&](Node target) { return places_[target].arrival_depth; };
  Table<uint32_t> routed(size(), 0);  // By row: the depth of the last target routed past it.
  for (auto [landing, to] : long_jumps_) {
    const uint32_t state = places_[to].state;
    while (!Arrives(landing, to)) {
      const uint32_t last = constructs_[landing].last;
      if (std::exchange(routed[last], depth_of(to)) == depth_of(to)) break;
      landing = Hop(constructs_[last].outer, to);
      auto& exits = constructs_[last].exits;
      if (exits.empty() || exits.back().construct != landing) exits.push_back({landing, state});
    }
  }
  for (uint32_t number = 0; number < size(); ++number) {
    Construct& construct = constructs_[number];
    const size_t ways = construct.exits.size() + (construct.join != kNoNode ? 1 : 0);
    construct.needs_state =
        number != construct.last || ways > 1 ||
        (!construct.exits.empty() && constructs_[construct.exits.front().construct].needs_state);
  }
}

}  // namespace qptr::ir::structure
