// Reads what `qptr legalize --reflection` writes, for a module whose own reflection is stripped.

#ifndef QPTR_EXAMPLES_HOST_REFLECTION_FILE_H_
#define QPTR_EXAMPLES_HOST_REFLECTION_FILE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "qptr/qptr.h"

namespace qptr::host {

absl::StatusOr<Reflection> ParseReflection(std::string_view text);

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_REFLECTION_FILE_H_
