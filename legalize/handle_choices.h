// Lists the cases that a use needs for one of its handles, within the rules on descriptor arrays.
// Internal.

#ifndef QPTR_LEGALIZE_HANDLE_CHOICES_H_
#define QPTR_LEGALIZE_HANDLE_CHOICES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analyze/handle_sources.h"
#include "qptr/module.h"

namespace qptr::ir {

struct HandleCase {
  enum Kind : uint8_t {
    kElement,     // One descriptor.
    kIndexed,     // An array, with the number as its index.
    kSearched,    // An array, with the counter of a loop that runs up to the number as its index.
    kOwnSampler,  // The sampler that comes with the image.
    kAddress,     // An acceleration structure's.
    kGiven,       // The handle itself, which is at hand.
  };

  bool IsRange() const { return kind == kIndexed || kind == kSearched; }

  Kind kind = kElement;
  uint32_t label = 0;  // The number, or the first of the range.
  Id type = 0;
  const DescriptorRange* range = nullptr;
  bool is_non_uniform = false;
};

inline constexpr size_t kMostHandleCases = 16383;  // As many as a switch can have.

// The cases for the sources that can serve as a `type`, by their labels. An image serves as a
// sampled image that `takes_parts`, and a sampled image as its image. Only an array with no bound
// is searched unless the use `may_loop`. The list ends once it is longer than kMostHandleCases.
std::vector<HandleCase> CasesFor(const Module& module, const HandleSources& sources,
                                 const HandleFacts& facts, Id type, bool takes_parts,
                                 bool may_loop);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_HANDLE_CHOICES_H_
