// Runs the instructions that leave the flow of control and the frames alone. Internal.

#ifndef QPTR_INTERPRET_EXECUTOR_H_
#define QPTR_INTERPRET_EXECUTOR_H_

#include "interpret/accesses.h"
#include "interpret/program.h"
#include "interpret/variables.h"
#include "interpret/wide.h"

namespace qptr::interpret {

struct Executor {
  // False if the operation is none that the interpreter knows.
  bool Execute(Operation operation, const Position& position) const;

  Program& program;
  Accesses& accesses;
  Variables& variables;
  WideIntegers& wide;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_EXECUTOR_H_
