// The constraints of the instructions that move pointers and compute with their bits. Internal.

#ifndef QPTR_ANALYZE_ORIGIN_ARITHMETIC_H_
#define QPTR_ANALYZE_ORIGIN_ARITHMETIC_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "analyze/offsets.h"
#include "analyze/origin_graph.h"
#include "analyze/origin_rules.h"
#include "analyze/origin_values.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// The values whose low bits some instruction changes, each with the alignment that this counts on.
using MaskedValues = std::vector<std::pair<Id, uint32_t>>;

class OriginArithmetic {
 public:
  OriginArithmetic(const Module& module, Shapes& shapes, OriginGraph& graph, OriginValues& values);

  // qptr.offset, qptr.index or qptr.step.
  void ConstrainStep(const Instruction& step);
  // Between scalars or pairs of words of any widths, and between vectors of like components.
  void ConstrainConversion(const Instruction& conversion);
  // A sum, a difference or a bitwise instruction. False if it has no rule of its own.
  bool ConstrainArithmetic(const Instruction& instruction);

  // The most general rule for an instruction, and its options for a result of some shape.
  OriginRule RuleOf(const Instruction& instruction);
  uint8_t OptionsOf(const Shape& result) const;

  MaskedValues TakeMasked() { return std::move(masked_); }

 private:
  using Node = OriginGraph::Node;

  Node NodeOf(Id value) const { return values_.Of(value).first; }
  const Shape& ShapeOf(Id value) { return shapes_.Of(module_.TypeOf(value)); }
  Offsets Scaled(Id index, uint32_t stride) const;
  void ConstrainSum(Node result, Id a, Id b, bool subtracts);
  bool ConstrainLowBits(const Instruction& bitwise);
  int8_t ShiftOf(const Instruction& instruction);

  const Module& module_;
  Shapes& shapes_;
  OriginGraph& graph_;
  OriginValues& values_;
  const uint32_t pointer_size_;
  const bool declares_addresses_;
  MaskedValues masked_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_ARITHMETIC_H_
