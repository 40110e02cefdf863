// The range of one value from those of others, as analyze/dataflow_sparse.h asks for it. Internal.

#ifndef QPTR_ANALYZE_RANGE_ANALYSIS_H_
#define QPTR_ANALYZE_RANGE_ANALYSIS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "analyze/dataflow_sparse.h"
#include "analyze/integer_range.h"
#include "analyze/range_guards.h"
#include "analyze/value_flow.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

class RangeAnalysis {
 public:
  using Fact = IntegerRange;
  using Reader = FactReader<Fact>;
  using GroupSize = std::array<uint32_t, 3>;

  // How far back `At` looks to answer a client.
  static constexpr int kDepthOfAnswers = 3;

  RangeAnalysis(const ValueFlow& flow, RangeGuards::Scope scope);

  Fact Top(Id type) const;
  Fact Transfer(const Instruction& instruction, const Reader& of) const {
    return Compute(instruction, of, 0);
  }
  Fact Pass(const Passing& passing, const Reader& of) const;
  Fact Widen(Id value, const Fact& grown, const Fact& before) const;

  // At the reader's site. The guards of operands count too, `depth` definitions back.
  Fact At(Id value, const Reader& of, int depth) const;

 private:
  bool MayRun(const FlowSite& site, const Reader& of) const;
  Fact Compute(const Instruction& instruction, const Reader& of, int depth) const;
  Fact Select(const Instruction& select, const Reader& of, int depth) const;
  Fact Extended(const as::ExtInst& call, uint32_t width,
                absl::FunctionRef<Fact(size_t)> operand) const;
  std::optional<Fact> InvocationId(const Instruction& load, std::optional<uint32_t> component,
                                   uint32_t width) const;

  const ValueFlow& flow_;
  const Module& module_;
  const RangeGuards guards_;
  const std::optional<GroupSize> group_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RANGE_ANALYSIS_H_
