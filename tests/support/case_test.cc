#include "tests/support/case.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"
#include "tests/support/shader.h"

namespace qptr::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string ParseError(const std::string& source) {
  return std::string(Case::Parse(source).status().message());
}

TEST(CaseTest, ParsesTheHeader) {
  const auto parsed = Case::Parse(
      "; Prose: not a key.\n; storage 0: 7 0xff  -1 1.5 0*2\r\n// uniform 1: 9 @0+16\n"
      "; push: @1\n; flags: --a --b\n; has: A: b\n");
  ASSERT_TRUE(IsOk(parsed));
  ASSERT_EQ(parsed->job.buffers.size(), 2);
  EXPECT_THAT(parsed->job.buffers[0].contents.words, ElementsAre(7, 255, ~0U, 0x3fc00000, 0, 0));
  EXPECT_EQ(parsed->job.buffers[1].kind, BufferKind::kUniform);
  EXPECT_THAT(parsed->job.buffers[1].contents.words, ElementsAre(9, 16, 0));
  EXPECT_THAT(parsed->job.buffers[1].contents.relocations, ElementsAre(Relocation{1, 0}));
  EXPECT_THAT(parsed->job.push_constants.relocations, ElementsAre(Relocation{0, 1}));
  EXPECT_THAT(parsed->flags, ElementsAre("--a", "--b"));
  EXPECT_THAT(parsed->has, ElementsAre("A: b"));
}

TEST(CaseTest, ParsesTargetsConstantsAndAcceptedRefusals) {
  const auto parsed = Case::Parse("; target: vulkan1.1\n; spec 3: 6\n; unless: too long\n");
  ASSERT_TRUE(IsOk(parsed));
  EXPECT_THAT(parsed->flags, ElementsAre("--target-env=vulkan1.1"));
  EXPECT_THAT(parsed->specialization, ElementsAre(testing::Pair(3, "6")));
  EXPECT_TRUE(IsOk(parsed->CheckRefusal("it is too long")));
  EXPECT_FALSE(IsOk(parsed->CheckRefusal("it is too short")));
  EXPECT_FALSE(parsed->IsRun());
}

TEST(CaseTest, ReportsMistakesInTheHeader) {
  EXPECT_EQ(ParseError("\n; storage 1: 0"), "line 2: buffer 0 is next");
  EXPECT_EQ(ParseError("; expect 0: 0"), "line 1: buffer 0 is not declared above");
  for (const std::string item : {"x", "1*", "1.5.2", "0x100000000", "@", "@0+", "0*4000000000"}) {
    EXPECT_EQ(ParseError("; push: " + item), "line 1: '" + item + "' is not a word or an address");
  }
}

TEST(CaseTest, ComparesBuffers) {
  const auto parsed = Case::Parse("; storage 0: 0 0\n; storage 1: 5\n; expect 0: @1+4\n");
  ASSERT_TRUE(IsOk(parsed));
  Outcome outcome = {.addresses = {0, 0x1fffffffc}, .buffers = {{0, 2}, {5}}};
  EXPECT_TRUE(IsOk(parsed->CheckBuffers(outcome)));
  outcome.buffers[1] = {0x3f800000};
  EXPECT_THAT(parsed->CheckBuffers(outcome).message(),
              HasSubstr("buffer 1, word 0: got 0x3f800000 (1065353216, 1f), expected 0x00000005"));
  outcome.buffers[1] = {5, 5};
  EXPECT_THAT(parsed->CheckBuffers(outcome).message(), HasSubstr("has 2 words, expected 1"));
  EXPECT_THAT(parsed->CheckBuffers({}).message(), HasSubstr("got 0 buffers"));
}

absl::Status CheckPatterns(const std::string& header, Case::Interface interface) {
  const auto parsed = Case::Parse(header + "\n%a = OpTypeFloat 32\n%b = OpTypeVector %a 2\n");
  if (!parsed.ok()) return parsed.status();
  return parsed->CheckPatterns(parsed->Compile().value_or(Words()), interface);
}

TEST(CaseTest, MatchesPatternsOnTheDisassembly) {
  using enum Case::Interface;
  EXPECT_TRUE(IsOk(CheckPatterns(R"(; has: ^(%\d+) = OpTypeFloat 32$[\s\S]*Vector \1 )", kKeep)));
  EXPECT_TRUE(IsOk(CheckPatterns(R"(; lacks: \A(.*\n){3000})", kKeep)));
  EXPECT_TRUE(IsOk(CheckPatterns("; recovered: Int\n; erased: Float", kKeep)));
  EXPECT_THAT(CheckPatterns("; has: Int", kKeep).message(), HasSubstr("/Int/ is missing"));
  EXPECT_THAT(CheckPatterns("; lacks: Float", kKeep).message(), HasSubstr("/Float/ must not"));
  EXPECT_THAT(CheckPatterns("; recovered: Int", kRecover).message(), HasSubstr("is missing"));
  EXPECT_THAT(CheckPatterns("; erased: Float", kRecover).message(), HasSubstr("must not"));
  EXPECT_THAT(CheckPatterns("; lacks: (", kKeep).message(), HasSubstr("parenthesis"));
}

TEST(CaseTest, MatchesRefusalsInEitherLetterCase) {
  const Case refused = {.refuse = {"tile_cache"}};
  EXPECT_TRUE(IsOk(refused.CheckRefusal("error: Tile_Cache escapes")));
  EXPECT_FALSE(IsOk(refused.CheckRefusal("error")));
  EXPECT_FALSE(IsOk(Case().CheckRefusal("error")));
}

TEST(CaseTest, ReportsSourceThatDoesNotCompile) {
  EXPECT_THAT(Assemble("\nOpNonsense").status().message(), HasSubstr("line 2"));
  EXPECT_THAT(CompileGlsl("#version 460\nvoid main() { oops; }").status().message(),
              HasSubstr("oops"));
}

TEST(CaseTest, EveryCaseCompilesAndTheValidOnesGiveTheirResults) {
  const auto paths = ListDataFiles("tests/cases");
  ASSERT_TRUE(IsOk(paths));
  IsolatedDevice device;
  for (const std::filesystem::path& path : *paths) {
    const std::string name = TestName(path);
    SCOPED_TRACE(name);
    const auto loaded = Case::Load(path);
    ASSERT_TRUE(IsOk(loaded));
    const auto spirv = loaded->Compile();
    ASSERT_TRUE(IsOk(spirv));
    if (!name.starts_with("valid") && !name.starts_with("untyped")) continue;
    ASSERT_TRUE(IsOk(Validate(*spirv, loaded->flags)));
    if (!loaded->IsRun() || !loaded->specialization.empty()) continue;
    const auto outcome = device.Run(*spirv, loaded->job);
    ASSERT_TRUE(IsOk(outcome));
    EXPECT_TRUE(IsOk(loaded->CheckBuffers(*outcome)));
  }
}

}  // namespace
}  // namespace qptr::test
