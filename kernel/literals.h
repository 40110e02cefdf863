// Finds the string literals that a pointer may name. Internal.

#ifndef QPTR_KERNEL_LITERALS_H_
#define QPTR_KERNEL_LITERALS_H_

#include <optional>
#include <string>
#include <vector>

#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

struct Literal {
  Id pointer = 0;
  std::string text;
};

struct LiteralChoice {
  std::vector<Literal> literals;
  // The phis and selects between them and the pointer.
  std::vector<Instruction> choices;
  // False if the pointer may come from memory or a call. `literals` are then all the module's.
  bool is_traced = true;
};

// Gives nothing if the pointer may lead to anything but a constant string.
std::optional<LiteralChoice> FindLiterals(Module& module, Shapes& shapes, Id pointer);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_LITERALS_H_
