// Decides which checks the code gets. Internal.

#ifndef QPTR_CHECKS_PLAN_H_
#define QPTR_CHECKS_PLAN_H_

#include <cstdint>
#include <vector>

#include "checks/allocations.h"
#include "checks/bounds.h"
#include "checks/directory.h"
#include "checks/pointer_facts.h"
#include "checks/touches.h"
#include "checks/web.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir::checks {

// It is of an index if it has one, and else of an access.
struct Check {
  uint32_t position = 0;  // In the module's code, of the instruction that it goes before.

  Id index = 0;
  uint32_t count = 0;  // Zero if the index only has to be no less than zero,
  Id length = 0;       // or below this value.

  Touch touch = {};
  bool of_bounds = false;
  bool of_alignment = false;
  // The program sees addresses, and may align one in an allocation whose start is not.
  bool takes_aligned_address = false;
};

// In the order of the code. Tells the web and the directory what the checks will ask of them.
std::vector<Check> PlanChecks(const Module& module, Shapes& shapes, const Allocations& allocations,
                              const PointerFacts& facts, Web& web, Directory& directory,
                              CheckCounts& counts);

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_PLAN_H_
