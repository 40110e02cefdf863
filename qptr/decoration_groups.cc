#include "qptr/decoration_groups.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir::internal {
namespace {

struct Group {
  std::vector<Instruction> decorations;
  uint64_t words = 0;  // That they take at most, on one target.
};

// The operation that gives a member the same decoration, or OpNop.
Op MemberForm(Op op) {
  if (op == Op::Decorate) return Op::MemberDecorate;
  if (op == Op::DecorateString) return Op::MemberDecorateString;
  return op == Op::DecorateId ? Op::MemberDecorateIdEXT : Op::Nop;
}

// The words that name one target of a group, or 0 if the operation applies no group.
size_t TargetWords(Op op) {
  if (op == Op::GroupDecorate) return 1;
  return op == Op::GroupMemberDecorate ? 2 : 0;
}

}  // namespace

std::optional<Fault> ExpandDecorationGroups(Module& module, std::vector<Instruction>& annotations) {
  absl::flat_hash_map<Id, Group> groups;
  for (const Instruction& at : annotations) {
    const grammar::Fit fit = grammar::WalkOperands(module, at, [](const grammar::Operand&) {});
    if (!fit.ok()) return Fault{fit.Describe(at), at};
    if (at.op != Op::DecorationGroup) continue;
    if (module.Def(at.result).op != Op::Nop || !groups.try_emplace(at.result).second) {
      return Fault{"is defined twice", at, at.result};
    }
  }
  std::erase_if(module.names, [&](const Instruction& at) {
    return at.op == Op::Name && groups.contains(as::Annotation(at).target());
  });
  std::erase_if(annotations, [&](const Instruction& at) {
    const auto group = groups.find(as::Annotation(at).target());
    if (group == groups.end() || MemberForm(at.op) == Op::Nop) return at.op == Op::DecorationGroup;
    group->second.decorations.push_back(at);
    group->second.words += at.count + 2;
    return true;
  });

  const uint64_t limit = std::min<uint64_t>(module.limits.input_words,
                                            uint64_t{module.limits.growth} * module.input.size());
  uint64_t added = 0;
  for (const Instruction& at : annotations) {
    const size_t step = TargetWords(at.op);
    if (step == 0) continue;
    const auto group = groups.find(as::Annotation(at).target());
    if (group == groups.end())
      return Fault{"is not a decoration group", at, as::Annotation(at).target()};
    added += group->second.words * ((at.count - 1) / step);
    if (added > limit) {
      return Fault{absl::StrCat("decoration groups expand past the limit of ", limit, " words"), at,
                   0, Problem::kLimit};
    }
  }

  std::vector<Instruction> expanded;
  std::vector<uint32_t> operands;
  for (const Instruction& at : annotations) {
    const size_t step = TargetWords(at.op);
    if (step == 0) {
      expanded.push_back(at);
      continue;
    }
    for (size_t target = 1; target < at.count; target += step) {
      for (const Instruction& decoration : groups[as::Annotation(at).target()].decorations) {
        operands.assign(at.words + target, at.words + target + step);
        operands.insert(operands.end(), decoration.words + 1, decoration.words + decoration.count);
        expanded.push_back(module.Make(step == 1 ? decoration.op : MemberForm(decoration.op), 0, 0,
                                       operands, at.origin));
      }
    }
  }
  // Groups may say again what has been said, and plain decorations may not.
  absl::flat_hash_set<std::pair<Op, absl::Span<const uint32_t>>> seen;
  std::erase_if(expanded, [&](const Instruction& at) {
    return !seen.insert({at.op, {at.words, at.count}}).second;
  });
  annotations = std::move(expanded);
  return std::nullopt;
}

}  // namespace qptr::ir::internal
