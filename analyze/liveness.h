// Finds the values that may still be used at each point of any lowered module, and the Function
// and Private variables whose contents may still be read.
//
// A phi uses each operand at the end of the block that it comes from. Debug information uses
// nothing. The contents of Private variables are followed through calls.

#ifndef QPTR_ANALYZE_LIVENESS_H_
#define QPTR_ANALYZE_LIVENESS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "qptr/module.h"

namespace qptr::ir {

// The facts hold, and may be asked for, until the module's code changes.
class Liveness {
 public:
  // `steps` replaces the usual bound on the work, which is in proportion to the module.
  explicit Liveness(const Module& module, std::optional<int64_t> steps = {});
  ~Liveness();

  // The parameters and results of its function that are live around `module.code[position]`, by id.
  std::vector<Id> ValuesBefore(uint32_t position) const;
  std::vector<Id> ValuesAfter(uint32_t position) const;
  // Whether what a variable holds after that instruction may be read before a store replaces all of
  // it. Always so if other code may see the variable, or a pointer into it is used as a value.
  bool MayBeReadAfter(Id variable, uint32_t position) const;
  // False if the work passed its bound. Everything is then live.
  bool is_solved() const;

 private:
  struct Solution;
  std::unique_ptr<const Solution> solution_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_LIVENESS_H_
