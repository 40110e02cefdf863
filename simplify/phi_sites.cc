#include "simplify/phi_sites.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {

void PhiSites::Read(uint32_t slot, Node block) {
  const std::vector<Node>& writers = slots_[slot].writers;
  if (writers.empty() || writers.back() != block) slots_[slot].readers.push_back(block);
}

void PhiSites::Write(uint32_t slot, Node block) {
  std::vector<Node>& writers = slots_[slot].writers;
  if (writers.empty() || writers.back() != block) writers.push_back(block);
}

// Most variables are set in one block, before all their uses.
bool PhiSites::NeedsPhis(const Accesses& slot) const {
  if (slot.readers.empty() || slot.writers.empty()) return false;
  const Node writer = slot.writers.front();
  return slot.writers.size() > 1 || std::ranges::any_of(slot.readers, [&](Node reader) {
           return reader == writer || !view_.dominators().Dominates(writer, reader);
         });
}

bool PhiSites::Spend(size_t work) {
  constexpr size_t kWorkPerInstruction = 16, kFreeWork = 4096;
  work_ += work;
  return work_ <= kWorkPerInstruction * (view_.range().end - view_.range().begin) + kFreeWork;
}

bool PhiSites::FindFrontiers() {
  const DominatorTree& tree = view_.dominators();
  frontiers_.resize(view_.size());
  for (const Node block : tree.preorder()) {
    for (Node runner : view_.graph().predecessors(block)) {
      if (!tree.IsReached(runner)) continue;
      for (; runner != tree.parent(block); runner = tree.parent(runner)) {
        if (!frontiers_[runner].empty() && frontiers_[runner].back() == block) break;
        frontiers_[runner].push_back(block);
        if (!Spend(1)) return false;
      }
    }
  }
  return true;
}

bool PhiSites::ForEach(absl::FunctionRef<void(uint32_t, Node)> visit) {
  std::vector<std::pair<uint32_t, Node>> sites;
  std::vector<uint32_t> latest(view_.size(), ~0U);  // By block: the slot that last got a phi.
  for (uint32_t slot = 0; slot < slots_.size(); ++slot) {
    if (!NeedsPhis(slots_[slot])) continue;
    if (frontiers_.empty() && !FindFrontiers()) return false;
    for (std::vector<Node> pending = slots_[slot].writers; !pending.empty();) {
      const Node writer = pending.back();
      pending.pop_back();
      if (!Spend(frontiers_[writer].size())) return false;
      for (const Node block : frontiers_[writer]) {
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
