#include "analyze/origin_solver.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <utility>

#include "analyze/origin_constraints.h"
#include "analyze/origin_graph.h"
#include "analyze/origin_memory.h"
#include "analyze/origin_values.h"
#include "analyze/places.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

size_t SizeOf(const Module& module) { return module.globals.size() + module.code.size(); }

class OriginSolver {
 public:
  OriginSolver(const Module& module, const CallGraph& calls, const Roots& roots,
               ProvenanceModel model, int64_t steps, bool shares_crowds)
      : module_(module),
        calls_(calls),
        roots_(roots),
        shapes_(module),
        graph_(model, SizeOf(module), steps, shares_crowds),
        memory_(module, calls, roots, graph_, SizeOf(module),
                model.has_fields ? 0 : shapes_.pointer_size()),
        values_(module, roots, shapes_, graph_, memory_) {}

  // Nothing if it gave up after `exact_steps`.
  std::optional<OriginTable> Run(std::optional<int64_t> exact_steps = {}) {
    if (exact_steps) graph_.StayExactFor(*exact_steps);
    const MaskedValues masked =
        AddConstraints(module_, calls_, roots_, shapes_, graph_, memory_, values_);
    const std::vector<std::pair<Id, Id>> stored = CopyStoredLargeValues();
    out_.is_solved = graph_.Solve([this](uint32_t token) { memory_.Visit(token); },
                                  [this](Id kept, Id other) { memory_.Unify(kept, other); });
    if (!out_.is_solved && exact_steps && !graph_.shares_crowds()) return std::nullopt;
    out_.crowds = graph_.TakeCrowds();
    ListValues();
    std::vector<std::pair<Id, uint32_t>> words;  // Each stored value with an entry of one.
    for (const auto& [value, copy] : stored) {
      for (const Node cell : memory_.WrittenCellsOf(copy)) words.emplace_back(value, List(cell));
    }
    if (graph_.unifies()) SpellOutClasses();
    if (graph_.is_coarse()) TakeSentinelsForAddresses();
    if (!out_.is_solved) AllowAnything();
    if (!module_.MayHaveAddresses()) std::ranges::for_each(out_.origins, RuleOutAddresses);

    for (const auto& [value, entry] : words) {
      if (out_.origins[entry].IsLogical()) out_.stored_words[value].push_back(out_.origins[entry]);
    }
    ListAlignments(masked);
    return std::move(out_);
  }

 private:
  using Node = OriginGraph::Node;

  // Gives the node's new entry in the table.
  uint32_t List(Node node) {
    out_.origins.push_back(graph_.OriginsOf(node, out_.crowds));
    return static_cast<uint32_t>(out_.origins.size() - 1);
  }

  // Most scalars have the facts of one not long before, and share its entry. Under a coarse model
  // the entries have yet to be changed one by one.
  void ListValues() {
    std::array<std::pair<NodeFacts, uint32_t>, 512> recent = {};
    const auto share = [&](Node node) {
      const NodeFacts facts = graph_.FinalFactsOf(node);
      auto& [known, entry] = recent[Stir(0, facts.bits()) % recent.size()];
      if (std::exchange(known, facts) != facts || entry == 0) entry = List(node);
      return entry;
    };
    std::vector<uint32_t> entries(graph_.size());  // By node, as a repeat has an earlier value's.
    out_.origins.reserve(SizeOf(module_) / 2);
    out_.origins.emplace_back();
    out_.first_node.resize(module_.bound());
    out_.node_count.resize(module_.bound());
    for (Id id = 0; id < module_.bound(); ++id) {
      const OriginValues::Nodes nodes = values_.Of(id);
      if (nodes.count == 0) continue;
      out_.node_count[id] = nodes.count;
      if (nodes.count == 1 && !graph_.is_coarse()) {
        uint32_t& of_node = entries[nodes.first];
        if (of_node == 0) of_node = share(nodes.first);
        out_.first_node[id] = of_node;
      } else {
        out_.first_node[id] = List(nodes.first);
        for (Node part = 1; part < nodes.count; ++part) List(nodes.first + part);
      }
    }
  }

  // Gives each such value with the memory that it is copied to, whose cells are then its parts.
  std::vector<std::pair<Id, Id>> CopyStoredLargeValues() {
    std::vector<std::pair<Id, Id>> stored;
    if (!values_.has_large()) return stored;
    for (const Instruction& store : module_.code) {
      if (store.op != Op::QStore || !values_.Of(as::QStore(store).value()).is_large) continue;
      const Id value = as::QStore(store).value();
      if (out_.stored_words.contains(value)) continue;
      out_.stored_words[value] = {};
      Id copy = 0;
      values_.Write(value, shapes_.Of(module_.TypeOf(value)), {values_.NewMemory(copy)});
      stored.emplace_back(value, copy);
    }
    return stored;
  }

  // By node: whether its pointer is plainly derived from a root, and so from no other of its class.
  std::vector<bool> NodesOnRoots() const {
    std::vector<bool> is_on_root(out_.origins.size());
    const Places places(module_);
    for (Id id = 1; id < module_.bound(); ++id) {
      // A call shares its node with what its function returns.
      const Id base = places.Base(id);
      if (roots_.Find(base) != nullptr && module_.Def(base).op != Op::FunctionCall)
        is_on_root[out_.first_node[id]] = true;
    }
    return is_on_root;
  }

  // So far one root has stood for its class. A large class becomes a crowd, once for all its nodes.
  void SpellOutClasses() {
    IdMap<Targets> classes;
    for (const Root& root : roots_.all()) classes[graph_.ClassOf(root.id)].push_back({root.id, {}});
    IdMap<Id> crowds;
    for (const Root& root : roots_.all()) {
      Targets* members = classes.Find(root.id);
      if (members == nullptr) continue;
      SortAndJoin(*members);
      if (members->size() > kMostTargets) crowds[root.id] = out_.crowds.Add(*members);
    }
    const std::vector<bool> is_on_root = NodesOnRoots();
    for (size_t node = 1; node < out_.origins.size(); ++node) {
      Origins& origins = out_.origins[node];
      if (origins.targets.size() != 1 || is_on_root[node]) continue;
      const auto [root, offsets] = origins.targets.front();
      if (const Id* crowd = crowds.Find(graph_.ClassOf(root))) {
        origins.targets.clear();
        origins.flags |= Origins::kCrowd;
        origins.crowd = offsets == Offsets() ? *crowd : out_.crowds.Add({{*crowd, offsets}});
      } else if (const Targets* members = classes.Find(graph_.ClassOf(root))) {
        origins.targets = *members;
        for (PointerTarget& target : origins.targets) target.offsets = offsets;
      }
    }
  }

  // A small number is no address where it meets a logical pointer, but these may never have met.
  void TakeSentinelsForAddresses() {
    if (!module_.MayHaveAddresses()) return;
    for (Origins& origins : out_.origins) {
      if (origins.Has(Origins::kSmall) && origins.IsLogical()) origins.flags |= Origins::kNumber;
    }
  }

  void AllowAnything() {
    Targets all;
    for (const Root& root : roots_.all()) all.push_back({root.id, Offsets::MultiplesOf(1)});
    SortAndJoin(all);
    const Origins anything{.flags = Origins::kNull | Origins::kSmall | Origins::kNumber |
                                    Origins::kBlurred | Origins::kCrowd,
                           .crowd = out_.crowds.Add(std::move(all))};
    std::fill(out_.origins.begin() + 1, out_.origins.end(), anything);
  }

  // A rule may have seen a root before it joined a crowd, so the members count too.
  void ListAlignments(const MaskedValues& masked) {
    std::vector<uint32_t> of_crowds(out_.crowds.end() - kFirstCrowd);
    const auto raise = [&](Id root, uint32_t alignment) {
      uint32_t& known = IsCrowd(root) ? of_crowds[root - kFirstCrowd] : out_.alignments[root];
      known = std::max(known, alignment);
    };
    for (const auto& [value, alignment] : masked) {
      const Origins& origins = out_.origins[out_.first_node[value]];
      if (origins.Has(Origins::kCrowd)) raise(origins.crowd, alignment);
      for (const PointerTarget& target : origins.targets) raise(target.root, alignment);
    }
    for (const Id crowd : std::views::iota(kFirstCrowd, out_.crowds.end()) | std::views::reverse) {
      const uint32_t alignment = of_crowds[crowd - kFirstCrowd];
      if (alignment == 0) continue;
      for (const PointerTarget& member : out_.crowds.MembersOf(crowd))
        raise(member.root, alignment);
    }
  }

  const Module& module_;
  const CallGraph& calls_;
  const Roots& roots_;
  Shapes shapes_;
  OriginGraph graph_;
  OriginMemory memory_;
  OriginValues values_;
  OriginTable out_;
};

}  // namespace

OriginTable SolveOrigins(const Module& module, const CallGraph& calls, const Roots& roots,
                         ProvenanceModel model) {
  // Of the limit on growth, which is in proportion to the module.
  constexpr int64_t kStepsPerInstruction = 64, kExactStepsPerInstruction = 2;
  const auto limit = static_cast<int64_t>(module.GrowthLimit());
  // With flat pointers the host's memory is one, and may lead nearly any pointer to any other.
  // Exact crowds then take cubic time, and tell little. Unification makes none as it solves.
  const bool may_share =
      module.HasFlatPointers() && model.flow != ProvenanceModel::Flow::kUnification;
  if (may_share) {
    std::optional<OriginTable> exact =
        OriginSolver(module, calls, roots, model, kStepsPerInstruction * limit,
                     /*shares_crowds=*/false)
            .Run(kExactStepsPerInstruction * limit);
    if (exact) return *std::move(exact);
  }
  return *OriginSolver(module, calls, roots, model, kStepsPerInstruction * limit, may_share).Run();
}

}  // namespace qptr::ir
