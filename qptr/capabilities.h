// Capabilities that the output declares only if it turns out to need them.

#ifndef QPTR_QPTR_CAPABILITIES_H_
#define QPTR_QPTR_CAPABILITIES_H_

#include <optional>
#include <span>
#include <string_view>

#include "qptr/module.h"

namespace qptr::ir {

std::optional<Capability> CapabilityNamed(std::string_view name);

// Declares a capability as a spare one, with its extension, unless the module has it already.
void Offer(Module& module, Capability capability);
// Offers those among `allowed` that a pass can make use of. Says whether any was new.
bool OfferAllowed(Module& module, std::span<const uint32_t> allowed);

// For a lifted module with no unused type.
void DropSpareCapabilities(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_CAPABILITIES_H_
