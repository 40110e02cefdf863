// The eight kinds of access chain, seen alike. Internal.

#ifndef QPTR_LOWER_CHAIN_OPERANDS_H_
#define QPTR_LOWER_CHAIN_OPERANDS_H_

#include <cstddef>
#include <cstdint>

#include "lower/pointer_types.h"
#include "qptr/shape.h"

namespace qptr::ir {

inline bool IsUntypedChain(Op op) {
  return op == Op::UntypedAccessChainKHR || op == Op::UntypedInBoundsAccessChainKHR ||
         op == Op::UntypedPtrAccessChainKHR || op == Op::UntypedInBoundsPtrAccessChainKHR;
}

inline bool StepsFirst(Op op) {
  return op == Op::PtrAccessChain || op == Op::InBoundsPtrAccessChain ||
         op == Op::UntypedPtrAccessChainKHR || op == Op::UntypedInBoundsPtrAccessChainKHR;
}

inline bool IsChain(Op op) {
  return op == Op::AccessChain || op == Op::InBoundsAccessChain || StepsFirst(op) ||
         IsUntypedChain(op);
}

struct ChainOperands {
  ChainOperands(const Instruction& chain, const PointerTypes& types)
      : base_operand(IsUntypedChain(chain.op) ? 1 : 0),
        base(chain[base_operand]),
        type(IsUntypedChain(chain.op) ? as::UntypedAccessChainKHR(chain).base_type()
                                      : types.Pointee(base)),
        element(StepsFirst(chain.op) ? chain[base_operand + 1] : 0),
        indices(chain.operands(base_operand + (StepsFirst(chain.op) ? 2 : 1))) {}

  // Follows the indices as far as they fit, and gives the shape that they lead to. Calls
  // `visit(record, member)` for each struct on the way.
  template <typename Visit>
  const Shape& Walk(const Module& module, Shapes& shapes, Visit visit) const {
    const Shape* shape = &shapes.Of(type);
    for (const Id index : indices) {
      const bool is_struct = shape->kind == Shape::kStruct;
      const int64_t number = is_struct ? ConstantValue(module, index).value_or(-1) : 0;
      if (shape->IsLeaf() || number < 0 || (is_struct && number >= shape->parts())) break;
      if (is_struct) visit(*shape, static_cast<uint32_t>(number));
      shape = shape->Part(static_cast<uint32_t>(number)).shape;
    }
    return *shape;
  }

  size_t base_operand;
  Id base;
  Id type;     // That the indices walk.
  Id element;  // Zero if the chain does not step first.
  Words indices;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_CHAIN_OPERANDS_H_
