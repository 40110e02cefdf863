// Finds where the values of a function's slots meet: at the iterated dominance frontier of the
// blocks that write each. Internal.

#ifndef QPTR_SIMPLIFY_PHI_SITES_H_
#define QPTR_SIMPLIFY_PHI_SITES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/function_view.h"
#include "qptr/graph.h"

namespace qptr::ir {

class PhiSites {
 public:
  PhiSites(const FunctionView& view, size_t slots) : view_(view), latest_writers_(slots, kNoNode) {}

  // In the order of the code. The entry gives each slot a value as well.
  void Read(uint32_t slot, Node block) {
    if (latest_writers_[slot] != block) reads_.push_back({slot, block});
  }
  void Write(uint32_t slot, Node block) {
    if (latest_writers_[slot] != block) writes_.push_back({slot, block});
    latest_writers_[slot] = block;
  }

  // Calls `visit(slot, block)` for each phi. Frontiers can be quadratic in the function, so past a
  // fixed amount of work for each instruction this gives up, visits none, and says false.
  bool ForEach(absl::FunctionRef<void(uint32_t, Node)> visit);

 private:
  std::vector<uint8_t> FindSlotsWithPhis(const Lists& writers) const;
  std::optional<Lists> FindFrontiers();
  bool Spend(size_t work);

  const FunctionView& view_;
  std::vector<Node> latest_writers_;  // By slot.
  // From slots to blocks. The reads are those that may see what another block wrote.
  std::vector<Edge> writes_, reads_;
  size_t work_ = 0;
};

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_PHI_SITES_H_
