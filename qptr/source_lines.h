// Internal: the source line of each of the input's instructions, from its debug information.

#ifndef QPTR_QPTR_SOURCE_LINES_H_
#define QPTR_QPTR_SOURCE_LINES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "qptr/module.h"

namespace qptr::ir {

class SourceLines {
 public:
  struct Line {
    std::string file;
    uint32_t number = 0;
  };

  explicit SourceLines(const Module& module);

  // Empty if the instruction with this origin has none.
  Line At(uint32_t origin) const;

 private:
  // The instructions from `origin` on.
  struct Run {
    uint32_t origin = 0;
    Id file = 0;
    uint32_t line = 0;
  };

  const Module& module_;
  std::vector<Run> lines_ = {Run{0, 0, 0}};
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_SOURCE_LINES_H_
