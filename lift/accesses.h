// Lifts loads, stores and copies, through logical pointers and addresses alike. Internal.

#ifndef QPTR_LIFT_ACCESSES_H_
#define QPTR_LIFT_ACCESSES_H_

#include <cstddef>
#include <cstdint>

#include "analyze/layouts.h"
#include "lift/addresses.h"
#include "lift/types.h"
#include "lift/variables.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

class Accesses {
 public:
  Accesses(Builder& builder, Layouts& layouts, LiftedTypes& types, Addresses& addresses,
           Variables& variables, Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        layouts_(layouts),
        shapes_(layouts.shapes()),
        types_(types),
        addresses_(addresses),
        variables_(variables),
        reporter_(reporter) {}

  // Null behind an address.
  const Allocation* AllocationBehind(Id pointer) const {
    return layouts_.AllocationOf(layouts_.places().Base(pointer));
  }
  // A pointer to a node that is congruent to `wanted`. If there is none, `user` gets an error.
  Reached Reach(const Instruction& user, Id pointer, const Shape& wanted);
  // `value` stands for the pointer `result`, and was read from this leaf.
  void BindResult(Id result, Value value, const Shape& leaf);

  // Returns whether it loads a pointer.
  bool LiftLoad(const Instruction& load);
  void LiftStore(const Instruction& store);
  void LiftKernelCopy(const Instruction& copy);

 private:
  void AppendMemoryOperands(const Access& access, const Shape& shape, uint32_t qualifiers,
                            Operands& operands);
  const Shape& ShapeOf(const Access& access, Id value);
  bool IsPlainAccess(const Instruction& access, Id type, size_t layout) const;
  void KeepAs(const Instruction& old, Op op, uint16_t count);

  Builder& builder_;
  Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  LiftedTypes& types_;
  Addresses& addresses_;
  Variables& variables_;
  Reporter& reporter_;
};

}  // namespace qptr::ir

#endif  // QPTR_LIFT_ACCESSES_H_
