#include "api/qptr_c.h"

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "api/qptr.h"
#include "api/test_modules.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace qptr::test {
namespace {

using ::testing::HasSubstr;
using OwnedOptions = std::unique_ptr<qptr_options, decltype(&qptr_options_destroy)>;
using OwnedResult = std::unique_ptr<qptr_result, decltype(&qptr_result_destroy)>;

OwnedResult LegalizeText(const std::string& text, const qptr_options* options) {
  return {qptr_legalize_bytes(text.data(), text.size(), options), qptr_result_destroy};
}

std::vector<uint32_t> WordsOf(const OwnedResult& result) {
  const uint32_t* words = qptr_result_words(result.get());
  return {words, words + qptr_result_word_count(result.get())};
}

TEST(CApi, GivesWhatTheCppApiDoes) {
  const OwnedOptions options(qptr_options_create(), qptr_options_destroy);
  EXPECT_EQ(qptr_options_set_target_env(options.get(), "vulkan1.3"), 1);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_INTERFACE, QPTR_INTERFACE_RECOVER), 1);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_POINTER_SIZE, 4), 1);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_STATISTICS, 1), 1);
  const std::string text = StoreAfter("OpTypePointer Generic %uint");
  const OwnedResult result = LegalizeText(text, options.get());
  const Result expected = LegalizeBytes(text, {.interface = Interface::kRecover,
                                               .model = {.pointer_size = 4},
                                               .target = {.environment = "vulkan1.3"}});
  ASSERT_EQ(qptr_result_ok(result.get()), 1);
  EXPECT_EQ(WordsOf(result), expected.words);
  EXPECT_STREQ(qptr_result_target_env(result.get()), "vulkan1.3");
  EXPECT_EQ(qptr_result_statistic(result.get(), QPTR_STATISTIC_INSTRUCTIONS_IN), 6);
  EXPECT_EQ(qptr_result_statistic(result.get(), 99), -1);

  const OwnedResult again(qptr_legalize(expected.words.data(), expected.words.size(), nullptr),
                          qptr_result_destroy);
  EXPECT_EQ(qptr_result_ok(again.get()), 1);
  EXPECT_EQ(WordsOf(again), Legalize(expected.words).words);
}

TEST(CApi, TakesOnlyTheModelsOfProvenanceThatThereAre) {
  const OwnedOptions options(qptr_options_create(), qptr_options_destroy);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_PROVENANCE, QPTR_PROVENANCE_CALL_SITES), 1);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_PROVENANCE, 3), 0);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_PROVENANCE_FIELDS, 0), 1);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_PROVENANCE_FIELDS, 2), 0);
  EXPECT_EQ(qptr_result_ok(LegalizeText(Shader(), options.get()).get()), 1);
}

TEST(CApi, SetsAndClearsTheLocalSize) {
  const OwnedOptions options(qptr_options_create(), qptr_options_destroy);
  const std::string text = absl::StrReplaceAll(Shader(), {{"OpExecutionMode", ";"}});
  EXPECT_EQ(qptr_options_set_local_size(options.get(), 8, 4, 2), 1);
  EXPECT_EQ(qptr_options_set_local_size(options.get(), 8, 0, 2), 0);
  EXPECT_EQ(WordsOf(LegalizeText(text, options.get())),
            LegalizeBytes(text, {.local_size = {{8, 4, 2}}}).words);
  EXPECT_EQ(qptr_options_set_local_size(options.get(), 0, 0, 0), 1);
  EXPECT_EQ(WordsOf(LegalizeText(text, options.get())), LegalizeBytes(text).words);
}

TEST(CApi, SettersRefuseWhatTheyDoNotKnow) {
  const OwnedOptions options(qptr_options_create(), qptr_options_destroy);
  EXPECT_EQ(qptr_options_set(options.get(), -1, 0), 0);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_VALIDATE, 2), 0);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_DEFAULT_LAYOUT, 3), 0);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_BOOL_SIZE, 2), 0);
  EXPECT_EQ(qptr_options_set(options.get(), QPTR_OPTION_MAX_TYPE_DEPTH, 1001), 0);
  EXPECT_EQ(qptr_options_set_target_env(options.get(), "metal"), 0);
  EXPECT_EQ(WordsOf(LegalizeText(Shader(), options.get())), LegalizeBytes(Shader()).words);
}

TEST(CApi, ReportsDiagnostics) {
  const OwnedResult result =
      LegalizeText(Shader({.annotations = R"(%file = OpString "a.zig")",
                           .body = "OpLine %file 9 0\n%x = OpFAdd %uint %one %one"}),
                   nullptr);
  EXPECT_EQ(qptr_result_ok(result.get()), 0);
  EXPECT_EQ(qptr_result_words(result.get()), nullptr);
  ASSERT_EQ(qptr_result_diagnostic_count(result.get()), 1);
  EXPECT_EQ(qptr_result_diagnostic(result.get(), 1), nullptr);
  const qptr_diagnostic* diagnostic = qptr_result_diagnostic(result.get(), 0);
  EXPECT_EQ(qptr_diagnostic_problem(diagnostic), QPTR_PROBLEM_MALFORMED);
  EXPECT_THAT(qptr_diagnostic_message(diagnostic), HasSubstr("float"));
  EXPECT_THAT(qptr_diagnostic_hint(diagnostic), HasSubstr("valid in the input"));
  EXPECT_STREQ(qptr_diagnostic_instruction(diagnostic), "%x = OpFAdd %uint %one %one");
  EXPECT_STREQ(qptr_diagnostic_file(diagnostic), "a.zig");
  EXPECT_EQ(qptr_diagnostic_line(diagnostic), 9);
}

TEST(CApi, NullIsAFailureAndNoCrash) {
  const OwnedResult result(qptr_legalize(nullptr, 5, nullptr), qptr_result_destroy);
  EXPECT_EQ(qptr_result_diagnostic_count(result.get()), 1);
  EXPECT_EQ(qptr_options_set(nullptr, QPTR_OPTION_VALIDATE, 0), 0);
  EXPECT_EQ(qptr_result_ok(nullptr), 0);
  EXPECT_EQ(qptr_result_diagnostic(nullptr, 0), nullptr);
}

}  // namespace
}  // namespace qptr::test
