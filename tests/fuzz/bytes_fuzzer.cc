// Any bytes, as a binary module, assembly or IR text, give a valid module or a diagnostic.

#include <cstddef>
#include <cstdint>

#include "tests/fuzz/oracle.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  qptr::fuzz::AbortOnFinding(
      qptr::fuzz::CheckAnyInput({reinterpret_cast<const char*>(data), size}));
  return 0;
}
