// The quick, seeded form of programs_fuzzer, and a replay of what it once found.

#include <cstdint>
#include <string>

#include "api/models.h"
#include "gtest/gtest.h"
#include "interpret/job_json.h"
#include "tests/fuzz/option_bits.h"
#include "tests/fuzz/programs/check.h"
#include "tests/fuzz/programs/program_generator.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"

namespace qptr::fuzz {
namespace {

constexpr uint32_t kSeeds = 400;

TEST(ProgramsTest, OutputsAreValidAndComputeTheSame) {
  Totals totals;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Program program = GenerateProgram(BytesOfSeed(seed));
    EXPECT_EQ(Check(program, {.twice = seed % 4 == 0, .totals = &totals}), "")
        << "run_seeds saves seed " << seed;
  }
  EXPECT_GT(totals.outputs, kSeeds * 4 / 5);
  EXPECT_GT(totals.pointers, kSeeds * 50);
}

void ExpectAllPass(Features features, uint32_t seeds, Totals& totals) {
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    EXPECT_EQ(Check(GenerateProgram(BytesOfSeed(seed), {.all = features}),
                    {.twice = seed % 8 == 0, .totals = &totals}),
              "")
        << "run_seeds saves seed " << seed;
  }
}

TEST(ProgramsTest, KernelsAgreeWithTheirShaders) {
  Totals totals;
  ExpectAllPass(Features().set(kKernel), 40, totals);
  ExpectAllPass(Features().set(kKernel).set(kRecursion).set(kIndirectCalls).set(kTraps), 60,
                totals);
  EXPECT_EQ(totals.outputs, 100);
  EXPECT_GT(totals.trapped, 10);
  EXPECT_GT(totals.pointers, 10'000);
}

TEST(ProgramsTest, ShadersMayRecurseAndCallThroughPointers) {
  Totals totals;
  ExpectAllPass(Features().set(kRecursion).set(kIndirectCalls), 20, totals);
  EXPECT_GT(totals.outputs, 15);
}

TEST(ProgramsTest, EveryModelOfProvenanceIsRight) {
  constexpr uint32_t kSeedsOfModel = 24;
  uint32_t seed = 0;
  for (const auto& [name, model] : kProvenanceModels) {
    Totals totals;
    for (const uint32_t end = seed + kSeedsOfModel; seed < end; ++seed) {
      const Menu menu{.all = Features().set(kKernel, seed % 3 == 0), .provenance = model};
      EXPECT_EQ(
          Check(GenerateProgram(BytesOfSeed(seed), menu), {.twice = false, .totals = &totals}), "")
          << "run_seeds --provenance=" << name << " saves seed " << seed;
    }
    EXPECT_GT(totals.outputs - totals.fell_back, kSeedsOfModel / 2) << name;
  }
}

TEST(ProgramsTest, ChecksTrapWhereTheInterpreterStops) {
  Totals totals;
  const Features strays = Features().set(kStrays);
  ExpectAllPass(strays, 60, totals);
  ExpectAllPass(Features(strays).set(kKernel), 40, totals);
  ExpectAllPass(Features(strays).set(kKernel).set(kRecursion), 20, totals);
  EXPECT_GT(totals.strays, 30);
  EXPECT_GT(totals.entry_points - totals.strays - totals.unseen, 30);
}

TEST(ProgramsTest, NoBytesAreAProgramToo) {
  EXPECT_EQ(Check(GenerateProgram({})), "");
  EXPECT_EQ(Check(GenerateProgram({}, {.all = UINT64_MAX})), "");
}

TEST(ProgramsTest, RegressionsPass) {
  const auto paths = test::ListDataFiles("tests/fuzz/programs/regressions");
  ASSERT_TRUE(test::IsOk(paths));
  for (std::filesystem::path path : *paths) {
    if (path.extension() != ".spvasm") continue;
    SCOPED_TRACE(path.stem());
    const absl::StatusOr<std::string> assembly = test::ReadFile(path);
    const absl::StatusOr<std::string> json = test::ReadFile(path.replace_extension(".json"));
    ASSERT_TRUE(test::IsOk(assembly));
    ASSERT_TRUE(test::IsOk(json));
    const Options options = OptionsOf(*assembly);
    std::string error;
    const auto job = interpret::ParseJob(*json, options.model.pointer_size, error);
    EXPECT_EQ(job ? Check({*assembly, options, *job}) : error, "");
  }
}

TEST(ProgramsTest, TheSeedsUseEveryKindOfInstruction) {
  std::string all;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) all += GenerateProgram(BytesOfSeed(seed)).assembly;
  for (const char* text : {"OpPhi %p",          "OpSelect %p",       "OpFunctionCall %p",
                           "OpConvertUToPtr",   "OpPtrDiff",         "OpCopyMemory ",
                           "OpCopyMemorySized", "OpAtomicIAdd",      "OpUntypedAccessChainKHR",
                           "OpLoopMerge",       "%Link0 =",          "RowMajor",
                           " Workgroup\n",      " PushConstant\n",   "Aligned 1\n",
                           "OpLoad %u8",        "OpBitwiseXor %u64", "OpISubBorrow",
                           "OpBitFieldInsert",  "OpControlBarrier",  "ColMajor",
                           "OpSpecConstantOp",  "%main2 ="}) {
    EXPECT_NE(all.find(text), std::string::npos) << text;
  }
}

TEST(ProgramsTest, KernelsUseEveryKindOfInstruction) {
  std::string all;
  for (uint32_t seed = 0; seed < kSeeds; ++seed)
    all += GenerateProgram(BytesOfSeed(seed), {.all = Features().set(kKernel)}).assembly;
  for (const char* text :
       {"Physical32", "ByVal", "OpFunctionParameter %pWo", "OpFunctionParameter %pUn",
        "OpPtrCastToGeneric", "OpSwitch", "OpSpecConstantOp", "OpFunctionPointerCallINTEL",
        "_again = OpFunction", "OpRestoreMemoryINTEL", "%abort\nOpUnreachable",
        "GlobalInvocationId", "%Link0 =", "%main2 ="}) {
    EXPECT_NE(all.find(text), std::string::npos) << text;
  }
}

}  // namespace
}  // namespace qptr::fuzz
