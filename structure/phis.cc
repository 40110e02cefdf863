#include "structure/phis.h"

#include <algorithm>
#include <vector>

namespace qptr::ir::structure {

Phis::Phis(const FunctionView& function) : function_(function), lengths_(function.size(), 0) {
  const std::vector<Instruction>& code = function.module().code;
  const uint32_t end = function.block(function.size() - 1).terminator;
  Node block = 0;
  for (uint32_t at = function.block(0).begin; at < end; ++at) {
    if (code[at].op != Op::Phi) continue;
    while (function.block(block).terminator < at) ++block;
    if (at < function.block(block).begin) continue;
    lengths_[block] = at - function.block(block).begin;
    empty_ = false;
  }
}

Node Phis::Source(Node block, Id label) const {
  constexpr size_t kFewSources = 4;  // To compare their labels takes less than to hash one.
  const Nodes sources = function_.graph().predecessors(block);  // In ascending order.
  if (sources.size() > kFewSources) {
    const Node source = function_.Find(label);
    return std::ranges::binary_search(sources, source) ? source : kNoNode;
  }
  Node found = kNoNode;
  for (const Node source : sources) found = function_.block(source).label == label ? source : found;
  return found;
}

bool Phis::Check(Reporter& reporter) const {
  if (empty_) return true;
  Table<Id> named_by(function_.size(), 0);
  for (Node block = 0; block < function_.size(); ++block) {
    for (const Instruction& phi : head(block)) {
      if (phi.op != Op::Phi) continue;
      const Nodes sources = function_.graph().predecessors(block);
      bool fits = block != 0;
      for (size_t at = 1; at < phi.count && fits; at += 2) {
        const Node from = Source(block, phi[at]);
        fits = from != kNoNode;
        if (fits) named_by[from] = phi.result;
      }
      if (fits &&
          std::ranges::all_of(sources, [&](Node from) { return named_by[from] == phi.result; }))
        continue;
      reporter.Error(Problem::kMalformed, phi,
                     reporter.Name(phi.result) + " does not name the blocks that branch to its own",
                     "give it one value for each of them, and no other");
      return false;
    }
  }
  return true;
}

}  // namespace qptr::ir::structure
