// The bytes that an instruction reads or writes through each of its pointers. Internal.

#ifndef QPTR_CHECKS_TOUCHES_H_
#define QPTR_CHECKS_TOUCHES_H_

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir::checks {

struct Touch {
  Id pointer = 0;
  std::string_view noun;  // Such as "a load".
  uint32_t bytes = 0;     // To the end of the last scalar. More than a word holds is cut to that.
  Id length = 0;          // The value that gives them instead, and may be zero.
  uint32_t alignment = 1;
  uint32_t lead = 0;  // The pointer plus this is what has to be aligned.
};

// None of them is known to be empty.
absl::InlinedVector<Touch, 2> TouchesOf(const Module& module, Shapes& shapes,
                                        const Instruction& instruction);

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_TOUCHES_H_
