#include "api/dominance.h"

#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/operations.h"

namespace qptr {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;

// The dominators of the blocks of all functions, by Cooper, Harvey and Kennedy's iteration.
class Dominators {
 public:
  explicit Dominators(const ir::Module& module) {
    std::vector<Id> entries;
    Id label = 0;
    for (const Instruction& instruction : module.code) {
      if (instruction.op == Op::Function) label = 0;
      if (instruction.op == Op::Label) {
        if (label == 0) entries.push_back(instruction.result);
        label = instruction.result;
        blocks_[label];
      }
      if (!ir::IsTerminator(instruction.op)) continue;
      ForEachId(module, instruction, [&](size_t, Id target) {
        if (module.Def(target).op != Op::Label) return;
        blocks_[label].successors.push_back(target);
        blocks_[target].predecessors.push_back(label);
      });
    }
    for (const Id entry : entries) Solve(PostOrder(entry));
  }

  bool IsReached(Id label) const { return At(label).parent != 0; }
  // `label` must be reached.
  bool Dominates(Id dominator, Id label) const {
    return IsReached(dominator) && Common(dominator, label) == dominator;
  }

 private:
  struct Block {
    absl::InlinedVector<Id, 2> successors, predecessors;
    uint32_t number = 0;  // In its function's post-order, from 1.
    Id parent = 0;        // Its immediate dominator. That of an entry is itself.
  };

  const Block& At(Id label) const { return *blocks_.Find(label); }

  std::vector<Id> PostOrder(Id entry) {
    std::vector<Id> order;
    std::vector<std::pair<Id, size_t>> path = {{entry, 0}};  // Each with its next successor.
    for (blocks_[entry].number = 1; !path.empty();) {
      Block& block = blocks_[path.back().first];
      if (const size_t next = path.back().second++; next < block.successors.size()) {
        const Id successor = block.successors[next];
        if (At(successor).number != 0) continue;
        blocks_[successor].number = 1;
        path.emplace_back(successor, 0);
        continue;
      }
      order.push_back(path.back().first);
      block.number = order.size();
      path.pop_back();
    }
    return order;
  }

  // A parent only ever moves up, so this ends.
  void Solve(std::span<const Id> order) {
    blocks_[order.back()].parent = order.back();
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Id label : std::views::reverse(order.first(order.size() - 1))) {
        Id parent = 0;
        for (const Id from : At(label).predecessors) {
          if (IsReached(from)) parent = parent == 0 ? from : Common(parent, from);
        }
        changed |= std::exchange(blocks_[label].parent, parent) != parent;
      }
    }
  }

  Id Common(Id a, Id b) const {
    while (a != b) {
      if (At(a).number > At(b).number) std::swap(a, b);
      a = At(a).parent;
    }
    return a;
  }

  ir::IdMap<Block> blocks_;  // By label.
};

}  // namespace

ir::Diagnostics CheckDominance(const ir::Module& module) {
  const Dominators dominators(module);
  std::vector<Id> homes(module.bound());  // The block of each value that is in one.
  const auto for_each_in_blocks = [&](auto visit) {
    Id label = 0;
    for (const Instruction& instruction : module.code) {
      if (instruction.op == Op::Label || instruction.op == Op::FunctionEnd) {
        label = instruction.result;
      } else if (label != 0) {
        visit(instruction, label);
      }
    }
  };
  for_each_in_blocks([&](const Instruction& value, Id label) { homes[value.result] = label; });

  ir::Reporter reporter(module);
  for_each_in_blocks([&](const Instruction& user, Id label) {
    if (!dominators.IsReached(label) || IsDebugInfo(module, user)) return;
    ForEachId(module, user, [&](size_t operand, Id value) {
      if (homes[value] == 0) return;
      const Id used_in = user.op == Op::Phi ? user[operand + 1] : label;
      if (!dominators.IsReached(used_in) || dominators.Dominates(homes[value], used_in)) return;
      reporter.Error(ir::Problem::kMalformed, user,
                     reporter.Name(value) + " is not defined on every way to this use",
                     "define it in a block that dominates this one, or pass it through an OpPhi");
    });
  });
  return reporter.Finish();
}

}  // namespace qptr
