// What the passes after `checks` have to know of it. Internal.

#ifndef QPTR_SIMPLIFY_SEARCHES_H_
#define QPTR_SIMPLIFY_SEARCHES_H_

#include <algorithm>
#include <string_view>

#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

// Of each generated function that finds the allocation in which an address lies.
inline constexpr std::string_view kSearchName = "qptr.search";

// If so, its allocations had better lie far apart.
inline bool SearchesForAllocations(const Module& module) {
  return std::ranges::any_of(module.names, [](const Instruction& name) {
    return name.op == Op::Name && as::Name(name).name() == kSearchName;
  });
}

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_SEARCHES_H_
