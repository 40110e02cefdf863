// The quick, seeded form of programs_fuzzer.

#include <string>

#include "gtest/gtest.h"
#include "tests/fuzz/programs/check.h"
#include "tests/fuzz/programs/program_generator.h"

namespace qptr::fuzz {
namespace {

constexpr uint32_t kSeeds = 200;

TEST(ProgramsTest, OutputsAreValidAndComputeTheSame) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    EXPECT_EQ(Check(GenerateProgram(BytesOfSeed(seed))), "") << "run_seeds saves seed " << seed;
  }
}

TEST(ProgramsTest, NoBytesAreAProgramToo) { EXPECT_EQ(Check(GenerateProgram({})), ""); }

TEST(ProgramsTest, TheSeedsUseEveryKindOfInstruction) {
  std::string all;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) all += GenerateProgram(BytesOfSeed(seed)).assembly;
  for (const char* text : {"OpPhi %p", "OpSelect %p", "OpFunctionCall %p", "OpConvertUToPtr",
                           "OpPtrDiff", "OpCopyMemory ", "OpCopyMemorySized", "OpAtomicIAdd",
                           "OpUntypedAccessChainKHR", "OpLoopMerge", "%Link0 =", "RowMajor",
                           " Workgroup\n", " PushConstant\n", "Aligned 1\n", "OpLoad %u8"}) {
    EXPECT_NE(all.find(text), std::string::npos) << text;
  }
}

}  // namespace
}  // namespace qptr::fuzz
