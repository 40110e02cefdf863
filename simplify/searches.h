// What the passes after `checks` have to know of it. Internal.
//
// A search takes a pointer to belong to the allocation in which its address lies. So allocations
// keep tags of their own where they would share one, and no likely index leads from one to another.
// The buffer of the program-scope variables is then declared in *parts*, as the stack is: each is
// the whole buffer under another tag, and they become one once pointers flow no more.

#ifndef QPTR_SIMPLIFY_SEARCHES_H_
#define QPTR_SIMPLIFY_SEARCHES_H_

#include <cstdint>
#include <string_view>

#include "qptr/module.h"

namespace qptr::ir {

// Of each generated function that finds the allocation in which an address lies.
inline constexpr std::string_view kSearchName = "qptr.search";

// Between tags. It is odd, and so its multiples stay distinct when they wrap.
inline constexpr uint32_t kCheckedSpacing = 16381;
// Each tag is a case wherever a pointer may have it, so more allocations than this do share.
inline constexpr uint32_t kMostKeptApart = 256;

// Whether the module searches, and its pointers have room for that many tags.
bool KeepsAllocationsApart(const Module& module);

// Parts are numbered from 1 to `kMostKeptApart`.
void NumberProgramScopePart(Module& module, Id buffer, uint32_t number);
// What is added to the tag of the program-scope buffer. Zero if it is not in parts.
uint32_t TagOfProgramScopePart(const Module& module, Id buffer);
// Needs each pointer derived from its variable. Says whether there were any parts.
bool JoinProgramScopeParts(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_SEARCHES_H_
