// The instructions that compute with pointers or go through them. Internal.

#ifndef QPTR_INTERPRET_ACCESSES_H_
#define QPTR_INTERPRET_ACCESSES_H_

#include "interpret/memory.h"
#include "interpret/program.h"
#include "interpret/supervisor.h"
#include "interpret/wide.h"
#include "qptr/operations.h"

namespace qptr::interpret {

class Accesses {
 public:
  Accesses(Program& program, Memory& memory, WideIntegers& wide, Supervisor& supervisor)
      : program_(program), memory_(memory), wide_(wide), supervisor_(supervisor) {}

  // False if the operation is not one of these.
  bool Execute(const Operation& operation);

  // An alignment of 0 is that of each scalar.
  void Store(Scalar pointer, const ir::Shape& shape, uint32_t alignment, const Value& value);
  void Load(Scalar pointer, const ir::Shape& shape, uint32_t alignment, const Value& result);
  void CopyBytes(Scalar to, Scalar from, uint64_t size, ir::Words memory_accesses = {});
  // Does what the atomic instruction `op` does. `old` gives the type, and gets what was there.
  void Update(ir::Op op, Scalar pointer, const Value& operand, const Value& comparator,
              const Value& old);

 private:
  Range Reach(Scalar pointer, const ir::Shape& shape, uint32_t alignment, Memory::Use use);
  bool IsHarmless(Range target, Range source) const;
  Scalar Read(Range range, int64_t offset, const ir::Shape& leaf);
  void Write(Range range, int64_t offset, const ir::Shape& leaf, Scalar scalar);
  void Transfer(const Operation& operation);
  void Atomic(const Operation& operation);
  void Copy(const Operation& operation);
  void ConstantChain(const Operation& operation);
  void Index(const Operation& operation);
  void Length(const Operation& operation);

  Program& program_;
  Memory& memory_;
  WideIntegers& wide_;
  Supervisor& supervisor_;
  size_t copied_peak_ = 0;  // The most scalars that a copy has held.
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_ACCESSES_H_
