// Errors as values: what went wrong, where, and what would work.

#ifndef QPTR_QPTR_DIAGNOSTIC_H_
#define QPTR_QPTR_DIAGNOSTIC_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "qptr/module.h"

namespace qptr::ir {

enum class Problem : uint8_t {
  kMalformed,      // The input is no well-formed module.
  kInexpressible,  // The input means something that no module for the target can say.
  kLimit,          // The input is past a stated limit.
  kInternal,       // qptr's own fault: what it made is wrong, and the input may be right.
};

struct Diagnostic {
  Problem problem = Problem::kMalformed;
  std::string message;
  std::string hint;         // What would work.
  std::string instruction;  // As the input has it, in the input's names.
  std::string file;         // The instruction's source line, if it has one.
  uint32_t line = 0;
};

// What a stage returns. Empty is success.
using Diagnostics = std::vector<Diagnostic>;

// Collects the errors of a stage. It costs nothing until there is one.
class Reporter {
 public:
  explicit Reporter(const Module& module);
  ~Reporter();

  // Reports an instruction of the input once for each message, however many it has become.
  [[gnu::cold]] void Error(Problem problem, const Instruction& at, std::string message,
                           std::string hint = "");

  // An id as its user knows it, such as "%camera" or "%12".
  [[gnu::cold]] std::string Name(Id id);

  bool failed() const { return !diagnostics_.empty(); }

  // Everything reported, and the limit on growth if the module is past it.
  Diagnostics Finish();

 private:
  struct Index;

  const Module& module_;
  std::unique_ptr<Index> index_;
  Diagnostics diagnostics_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DIAGNOSTIC_H_
