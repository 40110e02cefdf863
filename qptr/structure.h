// Internal: the rules that the stages may take for granted in any module that was read or parsed.
//
// - Operands fit the grammar, and enumerants are known.
// - Every id is defined once, and every id that is used is defined.
// - Result types, members, elements and pointees are types. Array lengths are constants. Numbers
//   have a width, and vectors and matrices a size. Decorated and named members exist.
// - Types nest by value at most `limits.type_depth` deep. Only pointer types and debug information
//   close cycles among the globals. In a binary, only they and function pointers refer forward.
// - Code uses globals and earlier results of its own function. Labels, functions and the values of
//   OpPhi may come later, and labels and functions stand only where one is expected.
// - A function has as many parameters as its type, and a call as many arguments. Blocks start with
//   a label and end with a terminator, and variables are in the first. Only lines and debug
//   information stand between blocks. They, other non-semantic instructions and graphs may stand
//   between functions.
// - Entry points name a function and global variables.
//
// The types of operands are not checked, nor is dominance.

#ifndef QPTR_QPTR_STRUCTURE_H_
#define QPTR_QPTR_STRUCTURE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir::internal {

// IR adds the quasi-pointer operations to SPIR-V, and has its globals in any order.
enum class Dialect : uint8_t { kSpirv, kIr };

struct Fault {
  std::string message;
  Instruction at = {};
  Id subject = 0;  // If there is one, the message goes on from its name.
  Problem problem = Problem::kMalformed;
  std::string hint = {};
};

// The first rule that the module breaks.
std::optional<Fault> CheckStructure(const Module& module, Dialect dialect);

Diagnostics Report(const Module& module, const std::optional<Fault>& fault);

}  // namespace qptr::ir::internal

#endif  // QPTR_QPTR_STRUCTURE_H_
