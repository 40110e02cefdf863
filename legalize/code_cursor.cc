#include "legalize/code_cursor.h"

#include "legalize/editing.h"

namespace qptr::ir {

const Instruction& CodeCursor::Take(size_t position) {
  PassOnUpTo(position);
  builder_.origin = code_[position].origin;
  return code_[next_++];
}

void CodeCursor::FollowUp() {
  size_t at = next_ - 1;
  if (waiting_.empty()) {
    const bool is_parameter = code_[at].op == Op::FunctionParameter;
    while (is_parameter && at < code_.size() && !IsOneOf<Op::Label, Op::FunctionEnd>(code_[at].op))
      ++at;
    if (at == code_.size() || code_[at].op == Op::FunctionEnd) return;
    place_ = is_parameter || code_[at].op == Op::Phi ? BodyStart(code_, at) : next_;
  }
  waiting_.push_back(next_ - 1);
}

void CodeCursor::PassOnUpTo(size_t end) {
  if (!waiting_.empty() && place_ <= end) {
    builder_.Copy(std::exchange(next_, place_), place_);
    builder_.origin = code_[place_ - 1].origin;
    for (const size_t at : waiting_) follow_up_(code_[at]);
    waiting_.clear();
  }
  builder_.Copy(std::exchange(next_, end), end);
}

}  // namespace qptr::ir
