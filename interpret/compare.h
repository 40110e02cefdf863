// Whether one compute shader does what another does.

#ifndef QPTR_INTERPRET_COMPARE_H_
#define QPTR_INTERPRET_COMPARE_H_

#include <cstdint>

#include "interpret/interpreter.h"
#include "interpret/job.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::interpret {

struct Trial {
  enum Verdict : uint8_t {
    kSame,
    kDifferent,     // A byte differs, or only the second does what is undefined.
    kInconclusive,  // The first has no one result, or one of them cannot be run to its end.
  };

  Verdict verdict = kSame;
  ir::Diagnostic reason;         // Unless they are the same.
  bool is_about_second = false;  // Which module the reason is about.
  bool changes_buffers = false;  // Whether the first leaves anything to compare.
};

// Runs both on `job`, each with several fills in place of the one in `settings`.
Trial Compare(const ir::Module& first, const ir::Module& second, const Job& job, Settings settings);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_COMPARE_H_
