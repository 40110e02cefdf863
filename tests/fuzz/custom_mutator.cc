// Has libFuzzer make well-formed changes to binary modules, in place of its own.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/fuzz/mutate.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned int seed) {
  qptr::fuzz::Random random(seed);
  const std::string mutated =
      qptr::fuzz::MutateStructure({reinterpret_cast<const char*>(data), size}, random);
  if (mutated.empty() || mutated.size() > max_size) return std::min(size, max_size);
  std::ranges::copy(mutated, data);
  return mutated.size();
}
