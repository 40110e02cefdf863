// What qptr must make of a shader of graph_generator.h.

#ifndef QPTR_TESTS_FUZZ_GRAPHS_CHECK_H_
#define QPTR_TESTS_FUZZ_GRAPHS_CHECK_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace qptr::fuzz {

struct GraphVerdict {
  std::string failure;  // Empty if there is none.
  // How many barriers were reached together by invocations that had taken different ways.
  uint32_t meetings = 0;
};

// The output is valid and computes the same. And at each barrier all invocations are together by
// SPIR-V's own rule: whatever made them part lies in a construct whose merge block they have
// passed.
GraphVerdict CheckGraphShader(std::string_view assembly);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_GRAPHS_CHECK_H_
