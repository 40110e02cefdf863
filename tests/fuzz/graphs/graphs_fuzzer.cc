// Random graphs of blocks: the output is valid, computes the same and meets at each barrier.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "tests/fuzz/graphs/check.h"
#include "tests/fuzz/graphs/graph_generator.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string shader = qptr::fuzz::RandomGraphShader({data, size});
  const qptr::fuzz::GraphVerdict verdict = qptr::fuzz::CheckGraphShader(shader);
  if (!verdict.failure.empty()) {
    std::cerr << shader << "; " << verdict.failure << '\n';
    std::abort();
  }
  return 0;
}
