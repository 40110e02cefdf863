// Errors as values.

#ifndef QPTR_EXAMPLES_HOST_STATUS_H_
#define QPTR_EXAMPLES_HOST_STATUS_H_

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

// Returns from the enclosing function if a Status is an error.
#define HOST_TRY(expression)                                                            \
  do {                                                                                  \
    if (absl::Status host_status = (expression); !host_status.ok()) return host_status; \
  } while (false)

// The same for a call of a Vulkan function.
#define HOST_TRY_VULKAN(function, ...)                                                  \
  do {                                                                                  \
    if (const VkResult host_result = function(__VA_ARGS__); host_result < 0) {          \
      return absl::InternalError(absl::StrCat(#function " failed with ", host_result)); \
    }                                                                                   \
  } while (false)

namespace qptr::host {

template <typename... Pieces>
absl::Status Error(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_STATUS_H_
