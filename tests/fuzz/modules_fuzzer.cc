// Well-formed mutations of real modules give a valid module or a diagnostic, and those that are
// still valid are not called malformed. It needs binary modules as seeds.

#include <cstddef>
#include <cstdint>

#include "tests/fuzz/oracle.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  qptr::fuzz::AbortOnFinding(qptr::fuzz::CheckModule({reinterpret_cast<const char*>(data), size}));
  return 0;
}
