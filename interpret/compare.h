// Whether one compute shader or kernel does what another does.

#ifndef QPTR_INTERPRET_COMPARE_H_
#define QPTR_INTERPRET_COMPARE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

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
  ir::Diagnostic reason;         // If they are the same, it names the first undefined byte, if any.
  bool is_about_second = false;  // Which module the reason is about.
  bool changes_buffers = false;  // Whether the first leaves anything to compare.
  // Bytes that a Kernel leaves with no one value, and that were not compared.
  size_t pointer_bytes = 0, undefined_bytes = 0;
};

// Describes the first byte that differs between two outcomes of one job, if one does.
std::optional<std::string> FindDifference(const Job& first, const Job& second);

// Runs both on `job`, each with several fills in place of the one in `settings`. If the first is a
// Kernel, the bytes that then vary are left out. Otherwise they make the trial inconclusive.
Trial Compare(const ir::Module& first, const ir::Module& second, const Job& job, Settings settings);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_COMPARE_H_
