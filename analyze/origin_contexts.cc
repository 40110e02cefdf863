#include "analyze/origin_contexts.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "analyze/call_contexts.h"
#include "analyze/origin_solver.h"
#include "analyze/places.h"

namespace qptr::ir {
namespace {

// A parameter that stays is one memory with all that it may be bound to, so the draft takes it for
// a pointer like any other. One to a handle may be bound to an element, and leads to no pointer.
bool IsFollowed(const Root* root) {
  return root != nullptr && root->is_bound && root->storage != StorageClass::UniformConstant;
}

Roots RootsOfDraft(const Roots& roots, const std::vector<Id>& originals) {
  Roots copies;
  for (Id id = 1; id < originals.size(); ++id) {
    const Root* root = roots.Find(originals[id]);
    if (root == nullptr || IsFollowed(root)) continue;
    Root copy = *root;
    copy.id = id;
    copies.Add(copy);
  }
  return copies;
}

// Turns the facts of a draft into those of its module.
class ContextMerger {
 public:
  ContextMerger(const Module& module, const Roots& roots, const std::vector<Id>& originals,
                OriginTable copies)
      : module_(module), roots_(roots), originals_(originals), copies_(std::move(copies)) {}

  OriginTable Run() {
    for (Id crowd = kFirstCrowd; crowd < copies_.crowds.end(); ++crowd) AddCrowd(crowd);
    out_.origins.resize(1);
    for (Id id = 0; id < module_.bound(); ++id) {
      const uint8_t count = out_.node_count.emplace_back(copies_.node_count[id]);
      out_.first_node.push_back(count == 0 ? 0 : static_cast<uint32_t>(out_.origins.size()));
      out_.origins.resize(out_.origins.size() + count);
    }
    for (Id copy = 1; copy < originals_.size(); ++copy) AddCopy(copy, originals_[copy]);
    RestoreParameters();
    for (Origins& origins : out_.origins) Settle(origins);
    return std::move(out_);
  }

 private:
  // The memory of a large value is no root of the module, and no value's target.
  void AddRenamed(Targets& to, const Targets& from) const {
    for (const auto& [root, offsets] : from) {
      if (IsCrowd(root) || root < originals_.size())
        to.push_back({IsCrowd(root) ? root : originals_[root], offsets});
    }
  }

  const Targets& FewRootsOf(Id crowd) const { return few_roots_[crowd - kFirstCrowd]; }

  std::optional<Offsets> HullOf(const Targets& targets) const {
    std::optional<Offsets> hull;
    for (const auto& [root, offsets] : targets) {
      const Offsets all = IsCrowd(root) ? offsets + hulls_[root - kFirstCrowd] : offsets;
      hull = hull ? hull->Join(all) : all;
    }
    return hull;
  }

  // Crowds keep their numbers. One may turn out to be many copies of a few variables.
  void AddCrowd(Id crowd) {
    Targets members;
    AddRenamed(members, copies_.crowds.MembersOf(crowd));
    SortAndJoin(members);
    Targets few;
    if (std::ranges::none_of(members, [&](const PointerTarget& member) {
          return IsCrowd(member.root) && FewRootsOf(member.root).empty();
        })) {
      few = Crowds::Expand(members, [&](Id older) -> const Targets& { return FewRootsOf(older); });
    }
    few_roots_.push_back(few.size() <= kMostTargets ? std::move(few) : Targets());
    hulls_.push_back(HullOf(members).value_or(Offsets()));
    out_.crowds.Add(std::move(members));
  }

  // Until `to` is settled, its targets are in no order and crowds stand among them.
  void Include(Origins& to, const Origins& from) const {
    to.flags |= from.flags & ~Origins::kCrowd;
    to.traits |= from.traits;
    to.outside_bits = std::max(to.outside_bits, from.outside_bits);
    AddRenamed(to.targets, from.targets);
    if (!from.Has(Origins::kCrowd)) return;
    const Targets& few = FewRootsOf(from.crowd);
    to.targets.insert(to.targets.end(), few.begin(), few.end());
    if (few.empty()) to.targets.push_back({from.crowd, {}});
  }

  void Settle(Origins& origins) {
    SortAndJoin(origins.targets);
    if (origins.targets.empty() ||
        (origins.targets.size() <= kMostTargets && !IsCrowd(origins.targets.back().root))) {
      return;
    }
    Targets targets = std::exchange(origins.targets, {});
    origins.crowd = targets.size() == 1 ? targets[0].root : out_.crowds.Add(std::move(targets));
    origins.flags |= Origins::kCrowd;
  }

  void AddCopy(Id copy, Id original) {
    const std::span<Origins> to = out_.NodesOf(original);
    const std::span<Origins> from = copies_.NodesOf(copy);
    for (size_t part = 0; part < std::min(to.size(), from.size()); ++part)
      Include(to[part], from[part]);
    if (const uint32_t* alignment = copies_.alignments.Find(copy))
      out_.alignments[original] = std::max(out_.alignments.ValueOr(original), *alignment);
    const std::vector<Origins>* words = copies_.stored_words.Find(copy);
    if (words == nullptr) return;
    std::vector<Origins>& merged = out_.stored_words[original];
    for (const Origins& word : *words) {
      Include(merged.emplace_back(), word);
      Settle(merged.back());
    }
  }

  // Such a parameter is the start of a variable, and nothing but derivations are made from it.
  void RestoreParameters() {
    const Places places(module_);
    for (Id id = 1; id < module_.bound(); ++id) {
      const Id base = places.Base(id);
      if (!IsFollowed(roots_.Find(base))) continue;
      for (Origins& origins : out_.NodesOf(id))
        origins.targets = {{base, HullOf(origins.targets).value_or(Offsets())}};
    }
  }

  const Module& module_;
  const Roots& roots_;
  const std::vector<Id>& originals_;
  OriginTable copies_;
  OriginTable out_;
  std::vector<Targets> few_roots_;  // By crowd: its roots, or nothing if they are too many to list.
  std::vector<Offsets> hulls_;      // By crowd: the offsets that it has in any root.
};

}  // namespace

OriginTable SolveOriginsInContexts(const Module& module, const CallGraph& calls, const Roots& roots,
                                   ProvenanceModel model) {
  const auto [draft, originals] = CopyForEachCall(module, calls);
  OriginTable copies = SolveOrigins(draft, CallGraph(draft), RootsOfDraft(roots, originals), model);
  if (!copies.is_solved) return SolveOrigins(module, calls, roots, model);
  return ContextMerger(module, roots, originals, std::move(copies)).Run();
}

}  // namespace qptr::ir
