// A short, seeded run of the bytes, modules and mutants fuzzers, and a replay of what they once
// found.

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/fuzz/mutants.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/oracle.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

using test::IsOk;

constexpr uint32_t kRounds = 4;

// A slow build takes only every $QPTR_SEED_STRIDE-th seed.
size_t SeedStride() {
  const char* asked = std::getenv("QPTR_SEED_STRIDE");
  return asked != nullptr ? std::max(std::strtoul(asked, nullptr, 10), 1UL) : 1;
}

// Checks kRounds mutations of each seed whose name has this ending. Gives the share of them that
// legalize, since mutations that were all refused by the reader would test little.
double Fuzz(std::string_view ending, std::string (*mutate)(std::string_view, Random&),
            const std::function<std::string(std::string_view)>& check) {
  static const absl::StatusOr<std::vector<Seed>> seeds = SeedsFromCases();
  EXPECT_TRUE(IsOk(seeds));
  if (!seeds.ok()) return 0;
  double tried = 0, legalized = 0;
  size_t matches = 0;
  for (const Seed& seed : *seeds) {
    if (!seed.name.ends_with(ending) || matches++ % SeedStride() != 0) continue;
    // Each seed has a sequence of its own, so that a new case changes no other's mutations.
    std::seed_seq name(seed.name.begin(), seed.name.end());
    Random random(name);
    for (uint32_t round = 0; round < kRounds; ++round) {
      const std::string input = mutate(seed.bytes, random);
      if (const std::string finding = check(input); !finding.empty()) {
        const std::string path = testing::TempDir() + std::to_string(round) + "-" + seed.name;
        EXPECT_TRUE(IsOk(test::WriteFile(path, input)));
        ADD_FAILURE() << path << ": " << finding;
      }
      tried += 1;
      legalized += LegalizeBytes(input, OptionsOf(input)).ok() ? 1 : 0;
    }
  }
  return legalized / tried;
}

TEST(BytesFuzzer, Binaries) {
  EXPECT_GT(Fuzz(".spv", MutateBytes, CheckAnyInput), 0);
  EXPECT_GT(Fuzz(".spv", OverwriteWords, CheckAnyInput), 0);
}

TEST(BytesFuzzer, Assembly) { EXPECT_GT(Fuzz(".spvasm", MutateBytes, CheckAnyInput), 0); }

TEST(BytesFuzzer, IrText) {
  EXPECT_GT(Fuzz(".qptr", MutateBytes, CheckAnyInput), 0);
  EXPECT_GT(Fuzz(".qptr", ReplaceTokens, CheckAnyInput), 0);
}

TEST(ModulesFuzzer, Cases) { EXPECT_GT(Fuzz(".spv", MutateStructure, CheckModule), 0.2); }

TEST(MutantsFuzzer, Cases) {
  int tried = 0, compared = 0;
  Fuzz(".mutant", MutateStructure, [&](std::string_view input) {
    const Verdict verdict = JudgeMutant(input);
    ++tried;
    compared += verdict.was_compared ? 1 : 0;
    return verdict.finding;
  });
  EXPECT_GT(compared, tried / 10);
}

TEST(Options, ComeFromTheInput) {
  const Options text = OptionsOf("OpNop\n; fuzz-options-v1: 4099\n");
  EXPECT_EQ(text.interface, Interface::kRecover);
  EXPECT_FALSE(text.validate);
  EXPECT_EQ(text.target.environment, "vulkan1.2");
  EXPECT_EQ(CommentFor(text), "; fuzz-options-v1: 4099\n");

  const uint32_t header[] = {0x07230203, 0x10000, kUntyped | kSmallBools, 1, 0};
  const Options binary = OptionsOf(test::BytesOf(header));
  EXPECT_EQ(binary.pointers, Pointers::kUntyped);
  EXPECT_EQ(binary.model.bool_size, 1U);
  EXPECT_TRUE(binary.validate);
}

TEST(Regressions, Pass) {
  const auto paths = test::ListDataFiles("tests/fuzz/regressions");
  ASSERT_TRUE(IsOk(paths));
  for (const std::filesystem::path& path : *paths) {
    const absl::StatusOr<std::string> input = test::ReadFile(path);
    ASSERT_TRUE(IsOk(input));
    EXPECT_EQ(CheckModule(*input), "") << path.filename();
    EXPECT_EQ(CheckMutant(*input), "") << path.filename();
  }
}

}  // namespace
}  // namespace qptr::fuzz
