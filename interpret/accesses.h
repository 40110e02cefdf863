// The instructions that compute with pointers or go through them. Internal.

#ifndef QPTR_INTERPRET_ACCESSES_H_
#define QPTR_INTERPRET_ACCESSES_H_

#include "interpret/memory.h"
#include "interpret/program.h"
#include "interpret/supervisor.h"
#include "qptr/operations.h"

namespace qptr::interpret {

class Accesses {
 public:
  Accesses(Program& program, Memory& memory, Supervisor& supervisor)
      : program_(program), memory_(memory), supervisor_(supervisor) {}

  // False if the operation is not one of these.
  bool Execute(const Operation& operation);

  // An alignment of 0 is that of each scalar.
  void Store(Scalar pointer, const ir::Shape& shape, uint32_t alignment, const Value& value);

 private:
  Range Reach(Scalar pointer, const ir::Shape& shape, uint32_t alignment, Memory::Use use);
  void Load(Scalar pointer, const ir::Shape& shape, uint32_t alignment, const Value& result);
  void Transfer(const Operation& operation);
  void Atomic(const Operation& operation);
  void Copy(const Operation& operation);
  void CopyBytes(const Operation& operation);
  void Index(const Operation& operation);
  void Length(const Operation& operation);

  Program& program_;
  Memory& memory_;
  Supervisor& supervisor_;
  size_t copied_peak_ = 0;  // The most scalars that a copy has held.
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_ACCESSES_H_
