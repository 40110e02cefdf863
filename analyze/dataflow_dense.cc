#include "analyze/dataflow_dense.h"

#include <utility>

namespace qptr::ir::internal {

Stretches::Stretches(const ProgramFlow& program, FlowDirection direction)
    : holders_(program.module().code.size(), kNoNode) {
  const bool is_forward = direction == FlowDirection::kForward;
  for (const FunctionView& function : program.functions()) {
    for (Node number = 0; number < function.size(); ++number) {
      const FlowSite site{&function, is_forward ? number : function.size() - 1 - number};
      uint32_t at = function.block(site.block).begin, last = function.block(site.block).terminator;
      if (!is_forward) std::swap(at, last);
      stretches_.push_back({.site = site, .first = at, .is_block_start = true});
      for (;; at = NextPosition(at, direction)) {
        holders_[at] = size() - 1;
        stretches_.back().last = at;
        if (at == last) break;
        if (IsAnyCall(program.module().code[at].op))
          stretches_.push_back({.site = site, .first = NextPosition(at, direction)});
      }
      stretches_.back().is_block_end = true;
    }
  }
}

}  // namespace qptr::ir::internal
