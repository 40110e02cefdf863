#include "api/nesting.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace qptr {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;

bool IsMerge(const Instruction& instruction) {
  return instruction.op == Op::SelectionMerge || instruction.op == Op::LoopMerge;
}

// Walks the blocks along their branches, since their order need not show their nesting.
class NestingWalk {
 public:
  explicit NestingWalk(const ir::Module& module) : module_(module), bodies_(module.bound()) {
    for (size_t at = 0; at < module.code.size(); ++at) {
      const Instruction& label = module.code[at];
      if (label.op == Op::Label && label.result < bodies_.size()) bodies_[label.result] = at + 1;
    }
  }

  // The merge instruction of a construct that is deeper than `limit`, or null.
  const Instruction* FindDeeperThan(uint32_t limit) {
    for (const Instruction& label : module_.code) {
      if (label.op != Op::Label) continue;
      Reach(label.result, 0);
      while (!pending_.empty()) {
        auto [at, depth] = pending_.back();
        pending_.pop_back();
        for (; at < module_.code.size() && module_.code[at].op != Op::Label; ++at) {
          const Instruction& instruction = module_.code[at];
          if (IsMerge(instruction)) {
            Reach(instruction[0], depth);
            if (++depth > limit) return &instruction;
          }
          ReachTargets(instruction, depth);
        }
      }
    }
    return nullptr;
  }

 private:
  struct Block {
    size_t body;
    uint32_t depth;
  };

  // A block has the depth that it is first reached at. A merge block is reached from its header.
  void Reach(Id label, uint32_t depth) {
    if (label >= bodies_.size() || bodies_[label] == 0) return;
    pending_.push_back({bodies_[label], depth});
    bodies_[label] = 0;
  }

  void ReachTargets(const Instruction& branch, uint32_t depth) {
    if (branch.op == Op::Branch) Reach(branch[0], depth);
    if (branch.op == Op::LoopMerge) Reach(branch[1], depth);
    if (branch.op == Op::BranchConditional) {
      Reach(branch[1], depth);
      Reach(branch[2], depth);
    }
    if (branch.op == Op::Switch) {
      const size_t case_words = module_.Def(module_.TypeOf(branch[0]))[0] > 32 ? 3 : 2;
      for (size_t at = 1; at < branch.count; at += case_words) Reach(branch[at], depth);
    }
  }

  const ir::Module& module_;
  std::vector<uint32_t> bodies_;  // By label: where its block's code starts, until it is reached.
  std::vector<Block> pending_;
};

}  // namespace

ir::Diagnostics CheckNesting(const ir::Module& module, uint32_t limit) {
  if (std::ranges::count_if(module.code, IsMerge) <= limit) return {};
  const Instruction* merge = NestingWalk(module).FindDeeperThan(limit);
  if (merge == nullptr) return {};
  ir::Reporter reporter(module);
  reporter.Error(ir::Problem::kLimit, *merge,
                 absl::StrCat("control flow nests deeper than the limit of ", limit,
                              " that holds while validation is on"),
                 "raise the limit with --max-validated-nesting, or use --skip-validation");
  return reporter.Finish();
}

}  // namespace qptr
