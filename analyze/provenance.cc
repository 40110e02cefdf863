#include "analyze/provenance.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "analyze/origin_constraints.h"
#include "analyze/origin_graph.h"
#include "analyze/origin_memory.h"
#include "analyze/origin_values.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

// Builds the graph, solves it, and leaves the facts in a Provenance.
class ProvenanceSolver {
 public:
  ProvenanceSolver(const Module& module, const Roots& roots, Provenance& out, int64_t steps,
                   bool shares_crowds)
      : module_(module),
        roots_(roots),
        out_(out),
        shapes_(module),
        graph_(steps, shares_crowds),
        memory_(graph_, roots),
        values_(module, shapes_, graph_, memory_) {}

  // False if it gave up, and left no facts.
  bool Run(const CallGraph& calls, bool may_give_up) {
    if (module_.HasFlatPointers()) memory_.FollowHostMemory(module_, calls);
    const MaskedNodes masked =
        AddConstraints(module_, calls, roots_, shapes_, graph_, memory_, values_);
    const std::vector<std::pair<Id, Id>> stored = CopyStoredLargeValues();
    out_.is_solved_ = graph_.Solve([this](uint32_t token) { memory_.Visit(token); });
    if (!out_.is_solved_ && may_give_up) return false;
    out_.origins_ = graph_.Finish(out_.crowds_);
    if (!out_.is_solved_) AllowAnything();
    if (!module_.MayHaveAddresses()) RuleOutAddresses();

    for (Id id = 0; id < module_.bound(); ++id) {
      out_.first_node_.push_back(values_.Of(id).first);
      out_.node_count_.push_back(values_.Of(id).count);
    }
    for (const auto& [value, copy] : stored) {
      std::vector<Origins>& parts = out_.stored_parts_[value] = {out_.Of(value)};
      memory_.ForEachCell(copy, [&](OriginGraph::Node cell) {
        if (out_.origins_[cell].IsLogical()) parts.push_back(out_.origins_[cell]);
      });
    }
    ListCrowd();
    ListAlignments(masked);
    return true;
  }

 private:
  // Gives each such value with the memory that it is copied to, whose cells are then its parts.
  std::vector<std::pair<Id, Id>> CopyStoredLargeValues() {
    std::vector<std::pair<Id, Id>> stored;
    for (const Instruction& store : module_.code) {
      if (store.op != Op::QStore || !values_.Of(as::QStore(store).value()).is_large) continue;
      const Id value = as::QStore(store).value();
      if (out_.stored_parts_.contains(value)) continue;
      out_.stored_parts_[value] = {};
      Id copy = 0;
      values_.Write(value, shapes_.Of(module_.TypeOf(value)), {values_.NewMemory(copy)});
      stored.emplace_back(value, copy);
    }
    return stored;
  }

  void AllowAnything() {
    Targets all;
    for (const Root& root : roots_.all()) all.push_back({root.id, Offsets::MultiplesOf(1)});
    SortAndJoin(all);
    const Origins anything{.flags = Origins::kNull | Origins::kSmall | Origins::kNumber |
                                    Origins::kBlurred | Origins::kCrowd,
                           .crowd = out_.crowds_.Add(std::move(all))};
    std::fill(out_.origins_.begin() + 1, out_.origins_.end(), anything);
  }

  // Such a number keeps all its bits, but leads nowhere.
  void RuleOutAddresses() {
    for (Origins& origins : out_.origins_) {
      origins.traits |= Origins::kNoAddress;
      if (!origins.Has(Origins::kNumber)) continue;
      origins.flags = (origins.flags & ~Origins::kNumber) | Origins::kSmall;
      origins.traits |= Origins::kFar;
    }
  }

  // The other crowds are of the memory that holds large values.
  void ListCrowd() {
    Targets crowds;
    for (Id id = 0; id < module_.bound() && out_.crowds_.end() != kFirstCrowd; ++id) {
      for (const Origins& part : out_.OfParts(id)) {
        if (part.Has(Origins::kCrowd)) crowds.push_back({part.crowd, {}});
      }
    }
    for (const PointerTarget& target : out_.crowds_.Expand(crowds))
      out_.crowd_.push_back(target.root);
  }

  // A rule may have seen a root before it joined a crowd, so the members count too.
  void ListAlignments(const MaskedNodes& masked) {
    std::vector<uint32_t> of_crowds(out_.crowds_.end() - kFirstCrowd);
    const auto raise = [&](Id root, uint32_t alignment) {
      uint32_t& known = IsCrowd(root) ? of_crowds[root - kFirstCrowd] : out_.alignments_[root];
      known = std::max(known, alignment);
      out_.alignment_ = std::max(out_.alignment_, alignment);
    };
    for (const auto& [node, alignment] : masked) {
      const Origins& origins = out_.origins_[node];
      if (origins.Has(Origins::kCrowd)) raise(origins.crowd, alignment);
      for (const PointerTarget& target : origins.targets) raise(target.root, alignment);
    }
    for (const Id crowd : std::views::iota(kFirstCrowd, out_.crowds_.end()) | std::views::reverse) {
      const uint32_t alignment = of_crowds[crowd - kFirstCrowd];
      if (alignment == 0) continue;
      for (const PointerTarget& member : out_.crowds_.MembersOf(crowd))
        raise(member.root, alignment);
    }
  }

  const Module& module_;
  const Roots& roots_;
  Provenance& out_;
  Shapes shapes_;
  OriginGraph graph_;
  OriginMemory memory_;
  OriginValues values_;
};

Provenance::Provenance(const Module& module, const CallGraph& calls, const Roots& roots) {
  // Of the limit on growth, which is in proportion to the module.
  constexpr int64_t kStepsPerInstruction = 64, kExactStepsPerInstruction = 2;
  const auto limit = static_cast<int64_t>(module.GrowthLimit());
  // With flat pointers the host's memory is one, and may lead nearly any pointer to any other.
  // Exact crowds then take cubic time, and tell little.
  if (module.HasFlatPointers()) {
    if (ProvenanceSolver(module, roots, *this, kExactStepsPerInstruction * limit,
                         /*shares_crowds=*/false)
            .Run(calls, /*may_give_up=*/true))
      return;
  }
  ProvenanceSolver(module, roots, *this, kStepsPerInstruction * limit, module.HasFlatPointers())
      .Run(calls, /*may_give_up=*/false);
}

std::span<const Origins> Provenance::OfParts(Id value) const {
  if (value >= first_node_.size()) return {};
  if (const std::vector<Origins>* parts = stored_parts_.Find(value)) return *parts;
  return std::span(origins_).subspan(first_node_[value], node_count_[value]);
}

}  // namespace qptr::ir
