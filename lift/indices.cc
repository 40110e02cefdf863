#include "lift/indices.h"

#include <utility>

#include "qptr/named_operands.h"

namespace qptr::ir {

void Indices::FindSmall() {
  const Module& module = builder_.module();
  for (const Instruction& global : module.globals) {
    if (global.op != Op::Constant) continue;
    const uint32_t value = as::Scalar(global).low_word();
    if (value >= small_.size() || small_[value] != 0) continue;
    const as::TypeInt type(module.Def(global.type));
    if (type.op == Op::TypeInt && type.width() == 32) small_[value] = global.result;
  }
}

Id Indices::Constant(int64_t value) {
  if (static_cast<uint64_t>(value) >= small_.size()) return builder_.Index(value);
  if (!std::exchange(found_small_, true)) FindSmall();
  Id& id = small_[value];
  if (id == 0) id = builder_.Constant(static_cast<uint32_t>(value));
  return id;
}

void Indices::Append(const Path& path, Operands& indices) {
  for (const PathStep& step : path.steps) {
    indices.push_back(step.term_count == 0 ? Constant(step.constant)
                                           : path.terms[step.first_term].index);
  }
}

}  // namespace qptr::ir
