// Replaces logical pointers that flow, through phis, calls, values or memory, by integers.
//
// Every such pointer means a flat address of 64 bits, whose high word is a tag that names its
// allocation. One into a single allocation becomes an index. Accesses through the others dispatch
// on the tag, in generated functions, and the same two words may hold a device's address.
// Afterwards each logical pointer is derived from a root.

#ifndef QPTR_LEGALIZE_FLOW_H_
#define QPTR_LEGALIZE_FLOW_H_

#include <cstdint>

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/options.h"

namespace qptr::ir {

// What is left of a logical pointer that flowed.
enum class PointerForm : uint8_t {
  kNothing,  // It has one place.
  kIndex,
  kWords,   // Its accesses have one target.
  kTagged,  // They dispatch.
};

struct FlowResult {
  IdMap<PointerForm> forms;  // Of the pointers that were derived from no other.
  uint32_t tags = 0;
};

FlowResult RemovePointerFlow(Module& module, const Target& target, const Pointers& pointers,
                             const Provenance& provenance, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_FLOW_H_
