// Well-formed mutations of the cases compute the same once they are legalized. It needs the seeds
// that carry a job.

#include <cstddef>
#include <cstdint>

#include "tests/fuzz/mutants.h"
#include "tests/fuzz/oracle.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  qptr::fuzz::AbortOnFinding(qptr::fuzz::CheckMutant({reinterpret_cast<const char*>(data), size}));
  return 0;
}
