#include "analyze/range_guards.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "analyze/range_rules.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

bool Tests(Op op) { return op == Op::Switch || ComparesIntegers(op); }

std::optional<bool> ConstantTruth(const Module& module, Id id) {
  const Op op = module.Def(id).op;
  if (op != Op::ConstantTrue && op != Op::ConstantFalse) return std::nullopt;
  return op == Op::ConstantTrue;
}

// The one block from which `block` is entered, its own loop aside, or kNoNode.
Node OnlyWayInto(const FunctionView& function, Node block) {
  const DominatorTree& dominators = function.dominators();
  const Node parent = dominators.parent(block);
  const bool is_only = std::ranges::all_of(function.graph().predecessors(block), [&](Node from) {
    return from == parent || !dominators.IsReached(from) || dominators.Dominates(block, from);
  });
  return is_only ? parent : kNoNode;
}

}  // namespace

RangeGuards::RangeGuards(const ValueFlow& flow, Scope scope)
    : flow_(flow),
      module_(flow.program().module()),
      scope_(scope),
      is_tested_(flow.bound(), scope == kAll),
      tables_(flow.program().functions().size()) {
  if (scope == kAll) {
    for (const FunctionView& function : flow.program().functions()) TableOf(function);
    return;
  }
  for (const uint32_t at : PositionsWhere<Tests>(module_.code)) {
    MarkTested(module_.code[at][0]);
    MarkTested(module_.code[at][1]);
  }
}

void RangeGuards::MarkTested(Id value) {
  if (const Id source = flow_.SourceOf(value); source < is_tested_.size())
    is_tested_[source] = true;
}

const RangeGuards::Table& RangeGuards::TableOf(const FunctionView& function) const {
  std::optional<Table>& known = tables_[&function - flow_.program().functions().data()];
  if (known) return *known;
  known = Table();
  std::vector<OnEdge>& on_edges = known->on_edges;
  std::vector<Dominating>& dominating = known->dominating;
  const DominatorTree& dominators = function.dominators();
  std::vector<Node> ways_in(function.size(), kNoNode);
  for (const Node block : dominators.preorder()) ways_in[block] = OnlyWayInto(function, block);
  on_edges.reserve(function.size());
  dominating.reserve(function.size());
  for (const Node block : dominators.preorder()) {
    ForEachOfBranch(function, block, [&](Node next, const RangeGuard& guard) {
      if (next == kNoNode || !IsTested(guard.value) || IsConstant(flow_.Def(guard.value).op))
        return;
      on_edges.push_back({guard, block, next});
      if (ways_in[next] == block) dominating.push_back({guard, next, dominators.number(next)});
      AddStops(guard);
    });
  }
  std::ranges::stable_sort(on_edges, {}, &OnEdge::key);
  std::ranges::stable_sort(dominating, {}, &Dominating::key);
  for (uint32_t number = 1; number < dominating.size(); ++number) {
    Dominating& inner = dominating[number];
    if (dominating[number - 1].guard.value == inner.guard.value) inner.outer = number - 1;
    while (inner.outer != kNone &&
           !dominators.Dominates(dominating[inner.outer].block, inner.block))
      inner.outer = dominating[inner.outer].outer;
  }
  return *known;
}

void RangeGuards::ForEachOfBranch(const FunctionView& function, Node block,
                                  absl::FunctionRef<void(Node, const RangeGuard&)> visit) const {
  const as::BranchConditional branch(function.terminator(block));
  if (branch.op == Op::BranchConditional && branch.true_label() != branch.false_label()) {
    for (const bool truth : {true, false}) {
      const Node next = function.Find(truth ? branch.true_label() : branch.false_label());
      ForEachImplied(branch.condition(), truth,
                     [&](const RangeGuard& guard) { visit(next, guard); });
    }
  }
  const as::Switch choice(function.terminator(block));
  const Id selector = flow_.SourceOf(choice[0]);
  if (choice.op != Op::Switch || module_.Def(selector).op == Op::Undef) return;
  const uint32_t width = as::NumberType(module_.Def(flow_.TypeOf(selector))).width();
  if (width == 0 || width > 64) return;
  absl::flat_hash_map<Id, std::pair<uint64_t, uint64_t>> cases;
  std::vector<Id> labels;
  ForEachTarget(module_, choice, [&](size_t index) {
    if (choice[index] == choice[1]) return;  // The default.
    const uint64_t literal = width > 32 ? uint64_t{choice[index - 1]} << 32 | choice[index - 2]
                                        : choice[index - 1] & (~uint32_t{0} >> (32 - width));
    const auto [found, is_new] = cases.try_emplace(choice[index], literal, literal);
    if (is_new) labels.push_back(choice[index]);
    found->second = {std::min(found->second.first, literal),
                     std::max(found->second.second, literal)};
  });
  for (const Id label : labels) {
    visit(function.Find(label), {selector, Op::UGreaterThanEqual, 0, cases[label].first});
    visit(function.Find(label), {selector, Op::ULessThanEqual, 0, cases[label].second});
  }
}

void RangeGuards::ForEachUnder(Id value, Id condition, bool truth, Visit visit) const {
  if (!IsTested(value) || (scope_ != kAll && IsConstant(flow_.Def(value).op))) return;
  ForEachImplied(condition, truth, [&](const RangeGuard& guard) {
    if (guard.value == value) visit(guard);
  });
}

void RangeGuards::ForEachImplied(Id condition, bool truth, Visit visit, int depth) const {
  const auto found = [&](Id value, Op comparison, Id other, uint64_t literal) {
    // Each use of an undefined value may see another.
    const Id source = flow_.SourceOf(value);
    if (flow_.Def(source).op != Op::Undef) visit({source, comparison, other, literal});
  };
  const auto follow = [&](Id operand, bool its_truth) {
    if (depth > 0) ForEachImplied(operand, its_truth, visit, depth - 1);
  };
  found(condition, Op::IEqual, 0, truth ? 1 : 0);
  const as::Binary definition(flow_.Def(flow_.SourceOf(condition)));
  if (const Op negated = NegatedComparison(definition.op); negated != Op::Nop) {
    const Op comparison = truth ? definition.op : negated;
    found(definition.left(), comparison, definition.right(), 0);
    found(definition.right(), SwappedComparison(comparison), definition.left(), 0);
  } else if (definition.op == Op::LogicalNot) {
    follow(as::Unary(definition).operand(), !truth);
  } else if (definition.op == (truth ? Op::LogicalAnd : Op::LogicalOr)) {
    follow(definition.left(), truth);
    follow(definition.right(), truth);
  } else if (definition.op == Op::Select) {
    for (const bool side : {true, false}) {
      if (ConstantTruth(module_, definition[side ? 2 : 1]) != !truth) continue;
      follow(as::Select(definition).condition(), side);
      follow(definition[side ? 1 : 2], truth);
    }
  } else if (definition.op == Op::Phi && definition.count == 4 && depth > 0) {
    ForEachImpliedByPhi(definition, truth, visit, depth - 1);
  }
}

// `a && b` as a phi of `b`, and of false or `a` from a block that skips `b` when `a` is false.
void RangeGuards::ForEachImpliedByPhi(const Instruction& phi, bool truth, Visit visit,
                                      int depth) const {
  const FlowSite site = flow_.program().SiteOf(flow_.PositionOf(phi.result));
  if (site.function == nullptr) return;
  const FunctionView& function = *site.function;
  for (const size_t skipping : {0, 2}) {
    const Node first = function.Find(phi[skipping + 1]), last = function.Find(phi[3 - skipping]);
    if (first == kNoNode || last == kNoNode) return;
    const as::BranchConditional branch(function.terminator(first));
    if (branch.op != Op::BranchConditional) continue;
    const bool skips_if = function.Find(branch.true_label()) == site.block;
    const Node second = function.Find(skips_if ? branch.false_label() : branch.true_label());
    const std::optional<bool> skipped =
        phi[skipping] == branch.condition() ? skips_if : ConstantTruth(module_, phi[skipping]);
    if (skipped != !truth || second == kNoNode || second == site.block ||
        function.graph().predecessors(second).size() != 1 ||
        !function.dominators().Dominates(second, last) ||
        function.dominators().Dominates(site.block, last))
      continue;
    ForEachImplied(branch.condition(), !skips_if, visit, depth);
    ForEachImplied(phi[2 - skipping], truth, visit, depth);
    return;
  }
}

void RangeGuards::AddStops(const RangeGuard& guard) const {
  constexpr size_t kMostStops = 12;  // Each may cost a trip around the loop.
  const std::optional<int64_t> constant = ConstantValue(module_, flow_.SourceOf(guard.other));
  if (!constant) return;
  // The test may be of the counter after its step.
  const as::Binary step(module_.Def(guard.value));
  const bool is_step = step.op == Op::IAdd || step.op == Op::ISub;
  for (const Id value : {guard.value, is_step ? flow_.SourceOf(step.left()) : guard.value}) {
    auto& stops = stops_[value];
    const auto middle = static_cast<uint64_t>(*constant);
    for (const uint64_t stop : {middle - 1, middle, middle + 1}) {
      if (stops.size() < kMostStops && std::ranges::count(stops, stop) == 0) stops.push_back(stop);
    }
  }
}

std::span<const uint64_t> RangeGuards::StopsOf(Id value) const {
  const auto found = stops_.find(value);
  if (found == stops_.end()) return {};
  return found->second;
}

void RangeGuards::ForEachIn(Id value, const FlowSite& site, Visit visit) const {
  constexpr int kMostGuards = 16;
  const Table& table = TableOf(*site.function);
  if (site.next != kNoNode) {
    const auto found = std::ranges::equal_range(
        table.on_edges, std::tuple(value, site.block, site.next), {}, &OnEdge::key);
    for (const OnEdge& each : found) visit(each.guard);
  }
  const DominatorTree& dominators = site.function->dominators();
  const std::vector<Dominating>& guards = table.dominating;
  const auto after = std::ranges::upper_bound(
      guards, std::pair(value, dominators.number(site.block)), {}, &Dominating::key);
  if (after == guards.begin() || after[-1].guard.value != value) return;
  uint32_t at = after - guards.begin() - 1;
  for (int left = kMostGuards; at != kNone && left > 0; at = guards[at].outer, --left) {
    if (dominators.Dominates(guards[at].block, site.block)) visit(guards[at].guard);
  }
}

}  // namespace qptr::ir
