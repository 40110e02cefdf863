// Moves through a module's code for a pass that rewrites some instructions. Internal.

#ifndef QPTR_LEGALIZE_CODE_CURSOR_H_
#define QPTR_LEGALIZE_CODE_CURSOR_H_

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "qptr/builder.h"

namespace qptr::ir {

class CodeCursor {
 public:
  // `follow_up` emits the code that is to follow a definition.
  CodeCursor(Builder& builder, std::function<void(const Instruction&)> follow_up)
      : builder_(builder), code_(builder.module().code), follow_up_(std::move(follow_up)) {}

  // Passes on the code before `position`, and gives the instruction there to be rewritten.
  const Instruction& Take(size_t position);
  // Follows that one up where code may next stand: for a phi after the block's phis, and for a
  // parameter at the start of the body, if there is one.
  void FollowUp();
  void PassOnRest() { PassOnUpTo(code_.size()); }

 private:
  void PassOnUpTo(size_t end);

  Builder& builder_;
  const std::vector<Instruction>& code_;
  const std::function<void(const Instruction&)> follow_up_;
  size_t next_ = 0;
  std::vector<size_t> waiting_;  // To be followed up before
  size_t place_ = 0;             // this position.
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_CODE_CURSOR_H_
