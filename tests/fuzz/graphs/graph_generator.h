// Compute shaders with any graph of blocks and no merge instructions. They end, and do nothing
// undefined.
//
// Each block mixes values and pointers from its phis and its dominators into the result. Barriers
// stand in blocks that all invocations run equally often, as no divergent branch can avoid them on
// the way to its post-dominator.

#ifndef QPTR_TESTS_FUZZ_GRAPHS_GRAPH_GENERATOR_H_
#define QPTR_TESTS_FUZZ_GRAPHS_GRAPH_GENERATOR_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qptr::fuzz {

inline constexpr uint32_t kGraphInvocations = 4;
// Of binding 0, and of binding 1, that each invocation has.
inline constexpr uint32_t kResultWords = 2, kTraceWords = 8192;

struct SketchedBlock {
  // The first is a later block, and is taken once time is up. Over two make a switch, and none a
  // return. None is block 0.
  std::vector<uint32_t> targets;
  bool diverges = false;
};

// The bytes choose what the blocks do.
std::string GraphShader(std::span<const SketchedBlock> blocks, std::span<const uint8_t> bytes);
// They choose the graph too.
std::string RandomGraphShader(std::span<const uint8_t> bytes);

// A shader whose entry block goes on with `body`. It has %id, %bool, %uint and the constants %n0 to
// %n255. The function %wait holds a barrier, and %note adds its argument to the invocation's trace,
// whose first word is its length.
std::string ShaderAround(std::string_view body);

std::vector<uint8_t> BytesOfSeed(uint32_t seed);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_GRAPHS_GRAPH_GENERATOR_H_
