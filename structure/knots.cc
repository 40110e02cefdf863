#include "structure/knots.h"

#include <algorithm>
#include <ranges>

#include "qptr/loops.h"

namespace qptr::ir::structure {
namespace {

// Where a header sends the numbers from `first` up to those of the next way.
struct Way {
  uint32_t first = 0;
  Node step = 0;
};

Node AddTests(std::vector<Way> ways, Steps& steps) {
  const uint32_t rank = steps[ways.front().step].rank;
  if (ways.size() == 1) return Add(steps, {.rank = rank, .next = {ways.front().step}});
  std::ranges::sort(ways, {}, &Way::first);
  while (ways.size() > 1) {
    size_t kept = 0;
    for (size_t at = 0; at < ways.size(); at += 2) {
      Way way = ways[at];
      if (at + 1 < ways.size()) {
        way.step = Add(steps, {.kind = Step::kTestEntry,
                               .value = ways[at + 1].first,
                               .rank = rank,
                               .next = {way.step, ways[at + 1].step}});
      }
      ways[kept++] = way;
    }
    ways.resize(kept);
  }
  return ways.front().step;
}

// By header: whether an edge from outside leads to another of the loop's steps.
std::vector<bool> FindSideEntries(const Steps& steps, const LoopForest& loops) {
  std::vector<bool> is_entered(steps.size());
  if (loops.is_reducible()) return is_entered;
  // The loops within one have consecutive places, so it is enough to know the extremes of those
  // that the edges come from. Place 0 is outside all loops.
  struct Sources {
    uint32_t least = kNoNode, most = 0;
  };
  const Nodes headers = loops.headers();
  std::vector<uint32_t> places(steps.size());
  for (uint32_t at = 0; at < headers.size(); ++at) places[headers[at]] = at + 1;
  const auto place_of = [&](Node loop) { return loop == kNoNode ? 0 : places[loop]; };
  std::vector<Sources> sources(headers.size() + 1);
  const auto add = [&](Node loop, Sources more) {
    Sources& known = sources[place_of(loop)];
    known = {std::min(known.least, more.least), std::max(known.most, more.most)};
  };
  for (Node from = 0; from < steps.size(); ++from) {
    const uint32_t place = place_of(loops.innermost(from));
    for (const Node to : steps[from].next)
      add(loops.IsHeader(to) ? loops.outer(to) : loops.innermost(to), {place, place});
  }
  for (const Node header : std::views::reverse(headers)) {
    const Sources own = sources[places[header]];
    is_entered[header] = own.least < places[header] ||
                         (own.most != 0 && !loops.Contains(header, headers[own.most - 1]));
    add(loops.outer(header), own);
  }
  return is_entered;
}

// By header: whether the loop must be part of a knot.
std::vector<bool> FindTangled(const Steps& steps, const LoopForest& loops) {
  std::vector<bool> tangled = FindSideEntries(steps, loops), converges(steps.size());
  for (Node step = 0; step < steps.size(); ++step) {
    const Node loop = loops.innermost(step);
    if (loop != kNoNode && steps[step].convergence != Convergence::kNone) converges[loop] = true;
  }
  // The levels of loops that would be left inside each, if it were tangled and if it were not.
  std::vector<uint32_t> in_knot(steps.size()), in_loop(steps.size());
  for (const Node header : std::views::reverse(loops.headers())) {
    if (in_loop[header] >= kMostNaturalLoops && !converges[header]) tangled[header] = true;
    const Node outer = loops.outer(header);
    if (outer == kNoNode) continue;
    const uint32_t levels = 1 + (tangled[header] ? in_knot : in_loop)[header];
    in_loop[outer] = std::max(in_loop[outer], levels);
    in_knot[outer] = std::max(in_knot[outer], tangled[header] ? levels - 1 : levels);
    if (converges[header]) converges[outer] = true;
  }
  return tangled;
}

}  // namespace

void Tie(const Knots& knots, Steps& steps) {
  const uint32_t count = knots.outer.size();
  if (count == 0) return;
  std::vector<bool> is_target(steps.size());
  std::vector<uint32_t> sizes(count);
  // The outermost knot whose header sends control into each, which has the lowest number.
  std::vector<uint32_t> sender(count, kNoNode);
  for (const auto& [from, slot, knot] : knots.detours) {
    const Node target = steps[from].next[slot];
    const uint32_t home = knots.homes[target];
    if (!is_target[target]) ++sizes[home];
    is_target[target] = true;
    sender[home] = std::min(sender[home], knot);
  }
  for (uint32_t knot = count; knot-- > 0;) {
    const uint32_t outer = knots.outer[knot];
    if (outer == kNoNode) continue;
    sizes[outer] += sizes[knot];
    sender[outer] = std::min(sender[outer], sender[knot]);
  }

  // The targets within a knot have consecutive numbers, so that one way leads to them all.
  std::vector<uint32_t> first(count), unused(count), numbers(steps.size());
  for (uint32_t knot = 0; knot < count; ++knot) {
    const uint32_t outer = knots.outer[knot];
    if (outer == kNoNode) continue;
    first[knot] = unused[knot] = unused[outer];
    unused[outer] += sizes[knot];
  }
  std::vector<std::vector<Way>> ways(count);
  for (Node target = 0; target < is_target.size(); ++target) {
    if (!is_target[target]) continue;
    const uint32_t home = knots.homes[target];
    numbers[target] = unused[home]++;
    ways[home].push_back({numbers[target], target});
  }

  // With room for the steps that will frame each as a loop.
  steps.reserve(steps.size() + 2 * knots.detours.size() + 4 * size_t{count});
  std::vector<Node> headers(count);
  for (uint32_t knot = count; knot-- > 0;) {
    headers[knot] = AddTests(std::move(ways[knot]), steps);
    if (sender[knot] < knot) ways[knots.outer[knot]].push_back({first[knot], headers[knot]});
  }
  for (const auto& [from, slot, knot] : knots.detours) {
    const Node detour = Add(steps, {.kind = Step::kSetEntry,
                                    .value = numbers[steps[from].next[slot]],
                                    .rank = steps[from].rank,
                                    .next = {headers[knot]}});
    steps[from].next[slot] = detour;
  }
}

// A natural loop inside a knot is entered only at its header, so no detour leads into two knots.
Knots FindTangledLoops(const Steps& steps, const LoopForest& loops) {
  const auto is_deep = [&](Node header) { return loops.depth(header) > kMostNaturalLoops; };
  if (loops.is_reducible() && std::ranges::none_of(loops.headers(), is_deep)) return {};
  const std::vector<bool> tangled = FindTangled(steps, loops);
  Knots knots{.outer = {}, .homes = std::vector<uint32_t>(steps.size(), kNoNode), .detours = {}};
  std::vector<Node> outermost;  // By knot.
  for (const Node header : loops.headers()) {
    const Node outer = loops.outer(header);
    if (outer != kNoNode && tangled[outer]) {
      knots.homes[header] = knots.homes[outer];
    } else if (tangled[header]) {
      knots.homes[header] = outermost.size();
      outermost.push_back(header);
    }
  }
  knots.outer.resize(outermost.size(), kNoNode);
  for (Node from = 0; from < steps.size(); ++from) {
    for (uint32_t slot = 0; slot < steps[from].next.size(); ++slot) {
      const Node to = steps[from].next[slot];
      const Node loop = loops.innermost(to);
      if (loop != kNoNode && tangled[loop]) knots.homes[to] = knots.homes[loop];
      const uint32_t knot = knots.homes[to];
      if (knot == kNoNode) continue;
      const bool repeats = tangled[to] && loops.Contains(to, from);
      if (repeats || !loops.Contains(outermost[knot], from)) {
        knots.detours.push_back({from, slot, knot});
      }
    }
  }
  return knots;
}

}  // namespace qptr::ir::structure
