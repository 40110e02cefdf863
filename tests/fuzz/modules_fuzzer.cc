// Well-formed mutations of real modules give a valid module or a diagnostic, and those that are
// still valid are not called malformed. It needs binary modules as seeds.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/fuzz/mutate.h"
#include "tests/fuzz/oracle.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned int seed) {
  qptr::fuzz::Random random(seed);
  const std::string mutated =
      qptr::fuzz::MutateStructure({reinterpret_cast<const char*>(data), size}, random);
  if (mutated.empty() || mutated.size() > max_size) return std::min(size, max_size);
  std::ranges::copy(mutated, data);
  return mutated.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  qptr::fuzz::AbortOnFinding(qptr::fuzz::CheckModule({reinterpret_cast<const char*>(data), size}));
  return 0;
}
