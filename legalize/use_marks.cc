#include "legalize/use_marks.h"

#include <algorithm>

#include "qptr/effects.h"
#include "qptr/prefetch.h"

namespace qptr::ir {

void UseMarks::Grow() {
  if (marks_.size() > module_.bound()) return;
  marks_.resize(size_t{module_.bound()} * 2);
  marks_[0] = kUsed;
}

[[gnu::always_inline]] inline void UseMarks::MarkOperands(const Instruction& user) {
  scanner_.ForEachIdOrZero(user, [marks = marks_.data()](Id id) { marks[id] = kUsed; });
}

void UseMarks::Add(Id id) {
  Grow();
  if (id < marks_.size()) marks_[id] = kUsed;
}

void UseMarks::AddOperands(std::span<const Instruction> users) {
  Grow();
  for (const Instruction& user : users) MarkOperands(user);
}

void UseMarks::Sweep(std::vector<Instruction>& code, size_t first,
                     absl::FunctionRef<bool(Id)> may_go) {
  Grow();
  unused_.clear();
  const std::span<const Instruction> swept = std::span(code).subspan(first);
  for (size_t at = code.size(); at-- > first;) {
    const Instruction& instruction = code[at];
    FetchOperandsBehind(swept, instruction);
    const Id value = instruction.result * Id{instruction.type != 0};
    if (!Has(value) && IsPure(instruction.op) && may_go(value)) {
      unused_.push_back(static_cast<uint32_t>(at));
    } else {
      MarkOperands(instruction);
    }
  }
  // A phi may come before the values that it uses.
  const auto is_used = [&](uint32_t at) { return Has(code[at].result); };
  size_t count = 0;
  for (const uint32_t at : unused_) {
    if (is_used(at)) {
      MarkOperands(code[at]);
    } else {
      unused_[count++] = at;
    }
  }
  unused_.resize(count);
  // If anything else does, the code is not valid, and stays as it is.
  if (unused_.empty() || std::ranges::any_of(unused_, is_used)) return;

  auto end = code.begin() + unused_.back();
  for (size_t gap = unused_.size(); gap-- > 0;) {
    end = std::copy(code.begin() + unused_[gap] + 1,
                    gap > 0 ? code.begin() + unused_[gap - 1] : code.end(), end);
  }
  code.erase(end, code.end());
}

}  // namespace qptr::ir
