// Lowers access chains to offsets, and tracks what a chain tells the accesses after it. Internal.

#ifndef QPTR_LOWER_CHAINS_H_
#define QPTR_LOWER_CHAINS_H_

#include <cstdint>

#include "lower/lowering.h"

namespace qptr::ir {

class Chains {
 public:
  explicit Chains(Lowering& lowering);

  // The bytes that one step of OpPtrAccessChain moves `pointer`, as a constant or a count alone.
  Measure StepOf(const Instruction& at, Id pointer, Id pointee, bool is_exact);

  void Lower(const Instruction& instruction);

 private:
  struct Walk {
    Id pointer;
    int64_t offset = 0;  // Not yet added to the pointer.
    PointerContext context;
    bool is_exact = false;
  };

  void Settle(Walk& walk);
  void Step(Walk& walk, Id index, uint32_t stride);
  void Index(Walk& walk, const Shape& sequence, Id index);
  void Member(Walk& walk, const Shape& record, uint32_t member);

  Lowering& lowering_;
  Builder& builder_;
  Module& module_;
  Shapes& shapes_;
  const PointerTypes& types_;
  Measures& measures_;
  Reporter& reporter_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_CHAINS_H_
