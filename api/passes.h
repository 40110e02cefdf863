// Internal: the list of passes, which take a module from lowering to lifting.

#ifndef QPTR_API_PASSES_H_
#define QPTR_API_PASSES_H_

#include <span>
#include <string_view>
#include <vector>

#include "legalize/pass.h"

namespace qptr {

// Does what provenance needs to a module that is only to be analyzed.
void PrepareDraft(ir::Module& draft);

// The passes that come before ir::LegalizePasses(), in order.
std::span<const ir::Pass> PreparingPasses();

// Those and the legalizing ones.
std::vector<const ir::Pass*> AllPasses();

// The pass of that name, after all that it needs. Empty if there is none.
std::vector<const ir::Pass*> PassWithNeeds(std::string_view name);

}  // namespace qptr

#endif  // QPTR_API_PASSES_H_
