// Proves checks needless. Internal.
//
// Provenance takes the program to be defined, which is what the checks are there to find out. Its
// facts hold all the same up to the first stray access or index, where a check ends the invocation.
// The exception is a pointer that was never set, and so the bounds of one that may be are not
// proved. Ranges assume nothing: their arithmetic wraps.

#ifndef QPTR_CHECKS_PROOFS_H_
#define QPTR_CHECKS_PROOFS_H_

#include <cstdint>

#include "analyze/offsets.h"
#include "analyze/ranges.h"
#include "checks/allocations.h"
#include "checks/pointer_facts.h"
#include "checks/touches.h"
#include "checks/web.h"
#include "qptr/module.h"

namespace qptr::ir::checks {

// The module's code must stay as it is. A `position` is an index into it.
class Proofs {
 public:
  struct Verdict {
    bool is_inside = false;
    bool is_aligned = false;
  };

  Proofs(const Module& module, const Allocations& allocations, const PointerFacts& facts,
         const Web& web)
      : module_(module), allocations_(allocations), facts_(facts), web_(web), ranges_(module) {}

  Verdict Of(const Touch& touch, uint32_t position) const;
  // Whether `index` is surely from 0 to below `count`.
  bool IsBelow(Id index, uint64_t count, uint32_t position) const {
    return ranges_.At(index, position).IsIndexBelow(count);
  }
  // The least that a length may be.
  uint64_t Least(Id length, uint32_t position) const { return ranges_.At(length, position).umin; }

 private:
  Offsets MovedBy(const Instruction& derivation, uint32_t position) const;

  const Module& module_;
  const Allocations& allocations_;
  const PointerFacts& facts_;
  const Web& web_;
  const Ranges ranges_;
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_PROOFS_H_
