#include "simplify/phi_sites.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {

// Most variables are set in one block, before all their uses.
std::vector<uint8_t> PhiSites::FindSlotsWithPhis(const Lists& writers) const {
  std::vector<uint8_t> needs_phis(latest_writers_.size());
  for (const auto& [slot, reader] : reads_) {
    const Nodes blocks = writers[slot];
    if (blocks.empty()) continue;
    if (blocks.size() > 1 || blocks[0] == reader ||
        !view_.dominators().Dominates(blocks[0], reader))
      needs_phis[slot] = 1;
  }
  return needs_phis;
}

bool PhiSites::Spend(size_t work) {
  constexpr size_t kWorkPerInstruction = 16, kFreeWork = 4096;
  work_ += work;
  return work_ <= kWorkPerInstruction * (view_.range().end - view_.range().begin) + kFreeWork;
}

std::optional<Lists> PhiSites::FindFrontiers() {
  const DominatorTree& tree = view_.dominators();
  std::vector<Edge> entries;
  entries.reserve(view_.size());
  std::vector<Node> latest(view_.size(), kNoNode);  // By block: the last of its frontier.
  for (const Node block : tree.preorder()) {
    for (Node runner : view_.graph().predecessors(block)) {
      if (!tree.IsReached(runner)) continue;
      for (; runner != tree.parent(block); runner = tree.parent(runner)) {
        if (std::exchange(latest[runner], block) == block) break;
        entries.push_back({runner, block});
        if (!Spend(1)) return std::nullopt;
      }
    }
  }
  return Lists(view_.size(), entries);
}

bool PhiSites::ForEach(absl::FunctionRef<void(uint32_t, Node)> visit) {
  if (reads_.empty()) return true;
  const Lists writers(static_cast<uint32_t>(latest_writers_.size()), writes_);
  const std::vector<uint8_t> needs_phis = FindSlotsWithPhis(writers);
  if (std::ranges::count(needs_phis, 1) == 0) return true;
  const std::optional<Lists> frontiers = FindFrontiers();
  if (!frontiers) return false;
  std::vector<std::pair<uint32_t, Node>> sites;
  std::vector<uint32_t> latest(view_.size(), ~0U);  // By block: the slot that last got a phi.
  std::vector<Node> pending;
  for (uint32_t slot = 0; slot < needs_phis.size(); ++slot) {
    if (needs_phis[slot] == 0) continue;
    for (pending.assign(writers[slot].begin(), writers[slot].end()); !pending.empty();) {
      const Nodes frontier = (*frontiers)[pending.back()];
      pending.pop_back();
      if (!Spend(frontier.size())) return false;
      for (const Node block : frontier) {
        if (std::exchange(latest[block], slot) == slot) continue;
        // Nothing may branch to the entry, so no phi can stand there.
        if (block == 0 || !Spend(view_.graph().predecessors(block).size())) return false;
        sites.emplace_back(slot, block);
        pending.push_back(block);
      }
    }
  }
  for (const auto& [slot, block] : sites) visit(slot, block);
  return true;
}

}  // namespace qptr::ir
