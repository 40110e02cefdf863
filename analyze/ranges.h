// Finds the known bits and the bounds of each integer and bool, in any lowered module.
//
// It follows phis, calls and plain local variables, and takes in the conditions of the branches
// that lead to a use. Arithmetic wraps, whatever the decorations promise. Other memory,
// specialization constants and undefined results may be anything.

#ifndef QPTR_ANALYZE_RANGES_H_
#define QPTR_ANALYZE_RANGES_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "analyze/integer_range.h"
#include "qptr/module.h"

namespace qptr::ir {

// The facts hold, and may be asked for, until the module's code changes. A vector has one fact for
// all its components. What is no integer or bool of up to 64 bits has `IntegerRange::Any(64)`.
class Ranges {
 public:
  // `steps` replaces the usual bound on the work, which is in proportion to the module.
  explicit Ranges(const Module& module, std::optional<int64_t> steps = {});
  ~Ranges();

  // Wherever the value is used.
  IntegerRange Of(Id value) const;
  // Where the instruction `module.code[position]` runs, which the value's definition must dominate.
  IntegerRange At(Id value, uint32_t position) const;
  // False if the work passed its bound. Any value but a constant may then be anything.
  bool is_solved() const;

 private:
  struct Solution;
  std::unique_ptr<const Solution> solution_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RANGES_H_
