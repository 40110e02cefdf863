// Lets the phis of different blocks go through the same variables. Internal.
//
// Such a variable is stored at the end of a block and loaded at the start of the next. So blocks
// may use one *bank* of variables unless some block branches to both.

#ifndef QPTR_STRUCTURE_BANKS_H_
#define QPTR_STRUCTURE_BANKS_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "qptr/graph.h"

namespace qptr::ir::structure {

class Banks {
 public:
  explicit Banks(const Graph& graph) : graph_(graph) {}

  // Once for each block. Nothing if its rivals have taken all 32.
  std::optional<uint32_t> Choose(Node block) {
    taken_.resize(graph_.size());
    uint32_t taken = 0;
    for (const Node from : graph_.predecessors(block)) taken |= taken_[from];
    if (taken == ~0U) return std::nullopt;
    const uint32_t bank = std::countr_one(taken);
    for (const Node from : graph_.predecessors(block)) taken_[from] |= 1U << bank;
    return bank;
  }

 private:
  const Graph& graph_;
  std::vector<uint32_t> taken_;  // By block: a bit for the bank of each that it branches to.
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_BANKS_H_
