#include "kernel/widths.h"

#include "absl/strings/str_cat.h"
#include "kernel/bit_packing.h"
#include "kernel/long_vectors.h"
#include "kernel/odd_integers.h"

namespace qptr::ir {
namespace {

Diagnostics CheckWidths(const Module& module) {
  Reporter reporter(module);
  for (const Instruction& type : module.globals) {
    if (type.op != Op::TypeInt || ComponentBits(module, type.result) != 0) continue;
    reporter.Error(Problem::kLimit, type,
                   absl::StrCat("an integer must have from 1 to ", kWidestInteger, " bits"));
  }
  return reporter.Finish();
}

}  // namespace

Diagnostics RemoveOddWidths(Module& module) {
  Diagnostics errors = CheckWidths(module);
  // Splitting a vector may leave odd integers, but not the other way round.
  if (errors.empty()) errors = SplitLongVectors(module);
  if (errors.empty()) errors = RemoveOddIntegers(module);
  return errors;
}

}  // namespace qptr::ir
