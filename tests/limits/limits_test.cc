// Broken and extreme inputs give a valid module or the right diagnostic, with validation and
// without.

#include <cstdint>
#include <string>

#include "api/qptr.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/operands.h"
#include "tests/limits/inputs.h"
#include "tests/support/is_ok.h"
#include "tests/support/shader.h"

namespace qptr::test {
namespace {

constexpr int kSmallSize = 5;

Options For(bool validate) {
  return {.target = {.environment = kLimitsEnvironment}, .validate = validate};
}

void Expect(const Result& result, const Expectation& expected) {
  if (!expected.problem) {
    EXPECT_TRUE(result.ok()) << result.diagnostics.front().message;
    return;
  }
  ASSERT_FALSE(result.ok());
  ASSERT_FALSE(result.diagnostics.empty());
  EXPECT_EQ(result.diagnostics.front().problem, expected.problem);
  EXPECT_THAT(result.diagnostics.front().message, testing::HasSubstr(expected.text));
}

std::string Generate(const std::string& name, int size) {
  for (const ExtremeInput& input : ExtremeInputs()) {
    if (input.name == name) return input.generate(size);
  }
  return "";
}

class Extreme : public testing::TestWithParam<size_t> {};

TEST_P(Extreme, GivesAModuleOrTheRightDiagnostic) {
  const ExtremeInput input = ExtremeInputs()[GetParam()];
  const std::string text = input.generate(input.size);
  Expect(LegalizeBytes(text, For(/*validate=*/true)), input.validated);
  Expect(LegalizeBytes(text, For(/*validate=*/false)), input.unvalidated);
  if (input.size == 0) return;

  // This stands in for validating the outputs that are past the validator's reach.
  const Result small = LegalizeBytes(input.generate(kSmallSize), For(/*validate=*/false));
  Expect(small, {});
  EXPECT_TRUE(IsOk(Validate(small.words)));
}

INSTANTIATE_TEST_SUITE_P(Inputs, Extreme, testing::Range(size_t{0}, ExtremeInputs().size()),
                         [](const auto& info) { return ExtremeInputs()[info.param].name; });

TEST(IdBound, AHugeOneIsIgnored) {
  absl::StatusOr<Words> words = Assemble(Generate("chained_steps", kSmallSize));
  ASSERT_TRUE(IsOk(words));
  (*words)[ir::grammar::kBoundWord] = UINT32_MAX;
  for (const bool validate : {true, false}) {
    const Result result = Legalize(*words, For(validate));
    Expect(result, {});
    EXPECT_TRUE(IsOk(Validate(result.words)));
  }
}

TEST(Options, MoveEachLimit) {
  struct Row {
    uint32_t Limits::* limit;
    const char* input;
    int size;
    uint32_t too_low, enough;
  };
  constexpr Row kRows[] = {
      {&Limits::input_bytes, "chained_steps", 10, 100, 10'000},
      {&Limits::ids, "chained_steps", 100, 100, 1000},
      {&Limits::type_depth, "nested_structs", 300, 255, 400},
      {&Limits::call_depth, "call_chain", 20, 10, 30},
      {&Limits::growth, "unaligned_loads", 400, 1, 1000},
      {&Limits::validated_call_depth, "call_chain", 20, 10, 30},
      {&Limits::validation_work, "nested_selections", 100, 1, 100},
  };
  for (const Row& row : kRows) {
    SCOPED_TRACE(testing::Message() << row.input << " under " << row.too_low);
    const std::string text = Generate(row.input, row.size);
    Options options = For(/*validate=*/true);
    options.limits.*row.limit = row.too_low;
    Expect(LegalizeBytes(text, options), {Problem::kLimit, "limit"});
    options.limits.*row.limit = row.enough;
    Expect(LegalizeBytes(text, options), {});
  }
}

}  // namespace
}  // namespace qptr::test
