// Internal: turns decoration groups into plain decorations.

#ifndef QPTR_QPTR_DECORATION_GROUPS_H_
#define QPTR_QPTR_DECORATION_GROUPS_H_

#include <optional>
#include <vector>

#include "qptr/module.h"
#include "qptr/structure.h"

namespace qptr::ir::internal {

// Replaces the groups among `annotations` with what they stand for, and drops their names from the
// module. The ids of the groups must not have been defined.
std::optional<Fault> ExpandDecorationGroups(Module& module, std::vector<Instruction>& annotations);

}  // namespace qptr::ir::internal

#endif  // QPTR_QPTR_DECORATION_GROUPS_H_
