#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/execution.h"
#include "evaluate/score.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpret/job_json.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/interpreted.h"
#include "tests/support/is_ok.h"

namespace qptr::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using Kind = TracedTarget::Kind;

std::string Data(const std::string& path) {
  const auto text = ReadFile(Runfile("qptr/" + path).value_or(""));
  EXPECT_TRUE(IsOk(text));
  return text.value_or("");
}

std::string Kernel() { return Data("evaluate/testdata/models.spvasm"); }
std::string Inputs(std::string_view from = "", std::string_view to = "") {
  return absl::StrReplaceAll(Data("evaluate/testdata/models.json"), {{from, to}});
}

RunResult Traced(std::string_view module, std::string_view inputs) {
  return Run(module, inputs, {.trace_pointers = true});
}

// Each target as NAME:MIN..MAX/STRIDE*COUNT, by the pointer's name.
std::map<std::string, std::string> Summary(const Trace& trace) {
  const auto print = [](std::string* text, const TracedTarget& target) {
    absl::StrAppend(text, target.name, ":", target.min_offset, "..", target.max_offset, "/",
                    target.stride, "*", target.count);
  };
  std::map<std::string, std::string> summary;
  for (const TracedPointer& pointer : trace.pointers) {
    summary[pointer.name] = absl::StrJoin(pointer.targets, " ", print);
  }
  return summary;
}

TEST(TraceTest, NamesAKernelsVariablesAndArguments) {
  const RunResult result = Traced(Kernel(), Inputs());
  ASSERT_TRUE(result.ok());
  EXPECT_THAT(result.outputs, HasSubstr("[0, 4, 0, 4, 0, 4]"));
  EXPECT_TRUE(result.trace.is_complete);
  EXPECT_THAT(Summary(result.trace),
              ElementsAre(Pair("chosen", "a:0..0/0*1"), Pair("element", "out:4..20/8*3"),
                          Pair("field", "a:0..0/0*1"), Pair("first", "pair:0..0/0*1"),
                          Pair("given", "a:0..0/0*1 b:0..0/0*1"), Pair("left", "a:0..0/0*1"),
                          Pair("out", "out:0..0/0*1"), Pair("right", "b:0..0/0*1"),
                          Pair("second", "pair:8..8/0*1")));
}

TEST(TraceTest, NamesAShadersAddressesByTheirBuffers) {
  const RunResult result = Traced(Data("interpret/testdata/sum_list.spvasm"), R"(
      {"version": 1, "buffers": [
        {"binding": 0, "words": [{"address": "\"nodes"}, 0]},
        {"name": "\"nodes", "words": [{"address": "\"nodes", "offset": 16}, 3, 0, 0, 0, 1, 0]}]})");
  EXPECT_EQ(Summary(result.trace)["sum_at"], "root:8..8/0*1");
  EXPECT_THAT(TraceJson(result.trace),
              HasSubstr(R"([{"kind":"address","buffer":"\"nodes","min_offset":8,"max_offset":24,)"
                        R"("stride":16,"count":2}])"));
}

TEST(TraceTest, CountsFromAnArgumentInsideItsBuffer) {
  const std::string inputs = R"({"version": 1, "buffers": [{"words": [{"repeat": 9}]}],
      "launch": {"arguments": [{"words": [{"address": "0", "offset": 12}]}, 0]}})";
  EXPECT_EQ(Summary(Traced(Kernel(), inputs).trace)["element"], "out:4..20/8*3");
}

TEST(TraceTest, NamesABufferThatIsGivenTwiceByItsFirstParameter) {
  const std::string kernel =
      absl::StrReplaceAll(Kernel(), {{"%void %global %uint", "%void %global %global %uint"},
                                     {"%out =", "%twin = OpFunctionParameter %global\n%out ="}});
  const std::string inputs = Inputs("[{\"buffer\"", R"([{"buffer": "numbers"}, {"buffer")");
  EXPECT_EQ(Summary(Traced(kernel, inputs).trace)["element"], "twin:4..20/8*3");
  EXPECT_EQ(Evaluate(kernel, std::vector{inputs}).scores.at(0).soundness(), 1);
}

TEST(TraceTest, KeepsWhatLedToAFault) {
  const RunResult result = Traced(Kernel(), Inputs("6", "2"));
  EXPECT_EQ(result.status, RunStatus::kUndefined);
  EXPECT_FALSE(result.trace.is_complete);
  EXPECT_EQ(Summary(result.trace)["element"], "out:4..12/8*2");
}

TEST(TraceTest, NamesFunctions) {
  const std::string kernel =
      absl::StrReplaceAll(Data("report/testdata/kernel.spvasm"),
                          {{"%written =", "%callee = OpCopyObject %code %address\n%written ="}});
  EXPECT_THAT(TraceJson(Traced(kernel, Inputs()).trace),
              testing::ContainsRegex(R"("callee".*"kind":"function","id":[0-9]+,"name":"write")"));
}

TEST(RunTest, SaysWhatItRefuses) {
  EXPECT_FALSE(qptr::Run("no module", Inputs()).blames_inputs);
  EXPECT_TRUE(qptr::Run(Kernel(), "no inputs").blames_inputs);
  EXPECT_EQ(qptr::Run(Kernel(), Inputs(), {.local_size = {{0, 1, 1}}}).status, RunStatus::kRefused);
  EXPECT_EQ(qptr::Run(Kernel(), Inputs(), {.max_steps = 9}).status, RunStatus::kLimit);
}

TEST(RunTest, TakesTheEntryPointFromTheInputsUnlessOneIsNamed) {
  const std::string inputs = Inputs("1,", R"(1, "entry_point": "other",)");
  EXPECT_EQ(qptr::Run(Kernel(), inputs).status, RunStatus::kUnsupported);
  EXPECT_THAT(qptr::Run(Kernel(), inputs, {.entry_point = "main"}).outputs,
              HasSubstr(R"("entry_point": "other")"));
}

TEST(ScoreTest, FindsEachWayToBeUnsound) {
  const analysis::Pointees predicted = {
      .targets = {{7, {.least = 0, .greatest = 32, .stride = 8}}, {9, {}}}};
  const auto missed = [&](const TracedTarget& target) {
    ModelScore score;
    std::vector<std::string> misses = evaluate::ScorePointer(predicted, false, {target}, score);
    EXPECT_EQ(score.soundness(), misses.empty() ? 1 : 0);
    EXPECT_EQ(score.precision(), misses.empty() ? 0.5 : 0);
    return misses;
  };
  EXPECT_THAT(missed({.id = 7, .max_offset = 32, .stride = 16}), IsEmpty());
  EXPECT_THAT(missed({.id = 8, .aliases = {9}}), IsEmpty());
  EXPECT_THAT(missed({.id = 8, .name = "x"}), ElementsAre("%x at 0"));
  EXPECT_THAT(missed({.id = 7, .name = "x", .max_offset = 40, .stride = 8}),
              ElementsAre("%x at 0 to 40 by 8"));
  EXPECT_THAT(missed({.id = 7, .name = "x", .max_offset = 8, .stride = 4}),
              ElementsAre("%x at 0 to 8 by 4"));
  EXPECT_THAT(missed({.kind = Kind::kAddress, .name = "x", .buffer = "x"}),
              ElementsAre("buffer 'x' at 0"));
  EXPECT_THAT(missed({.kind = Kind::kNull}), ElementsAre("null"));
}

TEST(EvaluateTest, TellsTheModelsApart) {
  const Evaluation evaluation = Evaluate(Kernel(), std::vector{Inputs()});
  EXPECT_THAT(evaluation.diagnostics, IsEmpty());
  std::map<std::string, uint64_t> predicted;
  for (const ModelScore& score : evaluation.scores) {
    EXPECT_EQ(score.pointers, 8U);
    EXPECT_EQ(score.observed, 9U);
    EXPECT_EQ(score.soundness(), 1);
    EXPECT_EQ(score.tags, 2U) << score.model;
    predicted[score.model] = score.predicted;
  }
  EXPECT_THAT(predicted, ElementsAre(Pair("call-sites", 10), Pair("call-sites-no-fields", 11),
                                     Pair("inclusion", 12), Pair("inclusion-no-fields", 13),
                                     Pair("unification", 13), Pair("unification-no-fields", 13)));
}

TEST(EvaluateTest, JoinsTheRunsThatAreDefined) {
  const EvaluationOptions one = {.models = {ProvenanceModel()}};
  const Evaluation both = Evaluate(Kernel(), std::vector{Inputs(), Inputs("0]", "1]")}, one);
  EXPECT_EQ(both.scores.at(0).observed, 10U);

  const Evaluation none = Evaluate(Kernel(), std::vector{Inputs("6", "2"), Inputs("1", "2")}, one);
  EXPECT_EQ(none.runs, 2U);
  EXPECT_EQ(none.finished_runs, 0U);
  EXPECT_EQ(none.diagnostics.size(), 2U);
  EXPECT_EQ(none.scores.at(0).precision(), std::nullopt);
  EXPECT_EQ(none.scores.at(0).legalized, 1U);

  const std::vector<ModelScore> totals = TotalScores(std::vector{both, none, Evaluate("junk")});
  ASSERT_EQ(totals.size(), 1U);
  EXPECT_EQ(totals[0].modules, 1U);
  EXPECT_EQ(totals[0].legalized, 2U);
}

TEST(EvaluateTest, CountsNoTagsOfAModuleThatFallsBack) {
  const Evaluation evaluation =
      Evaluate(Data("evaluate/testdata/fallback.spvasm"), {},
               {.models = {{ProvenanceModel::Flow::kUnification, true}, ProvenanceModel()}});
  const std::vector<ModelScore> totals = TotalScores(std::vector{evaluation, evaluation});
  ASSERT_EQ(totals.size(), 2U);
  EXPECT_EQ(totals[0].fell_back, 2U);
  EXPECT_EQ(totals[0].legalized, 0U);
  EXPECT_EQ(totals[1].fell_back, 0U);
  EXPECT_EQ(totals[1].legalized, 2U);
  EXPECT_EQ(totals[0].tags + totals[1].tags, 0U);
  ASSERT_EQ(evaluation.diagnostics.size(), 1U);
  EXPECT_THAT(evaluation.diagnostics[0].message, HasSubstr("not legalized under unification"));
}

TEST(EvaluateTest, BlamesNoModelForWhatAllRefuse) {
  const Evaluation evaluation = Evaluate(Data("report/testdata/kernel.spvasm"), {}, {.trials = 0});
  ASSERT_EQ(evaluation.diagnostics.size(), 1U);
  EXPECT_THAT(evaluation.diagnostics[0].message, HasSubstr("not legalized: "));
}

TEST(EvaluateTest, MakesUpInputs) {
  for (const std::string& module : {Kernel(), Data("interpret/testdata/sum_list.spvasm")}) {
    const Evaluation evaluation = Evaluate(module, {}, {.models = {ProvenanceModel()}});
    EXPECT_EQ(evaluation.finished_runs, 5U);
    EXPECT_EQ(evaluation.scores.at(0).soundness(), 1);
  }
}

TEST(EvaluateTest, EveryModelIsSoundOnEveryCase) {
  const auto paths = ListDataFiles("tests/cases");
  ASSERT_TRUE(IsOk(paths));
  size_t traced = 0;
  for (const std::filesystem::path& path : *paths) {
    SCOPED_TRACE(TestName(path));
    if (path.extension() != ".spvasm") continue;
    const auto loaded = Case::Load(path);
    ASSERT_TRUE(IsOk(loaded));
    if (!loaded->refuse.empty() || !loaded->IsRun()) continue;
    const auto job = ToInterpreter(loaded->job);
    ASSERT_TRUE(IsOk(job));
    const Evaluation evaluation = Evaluate(loaded->source, std::vector{interpret::PrintJob(*job)},
                                           {}, {.target = {.environment = "vulkan1.3"}});
    for (const Diagnostic& diagnostic : evaluation.diagnostics) {
      EXPECT_EQ(diagnostic.problem, Problem::kWarning) << diagnostic.message;
    }
    traced += evaluation.finished_runs;
  }
  EXPECT_GT(traced, 100U);
}

TEST(OutputTest, NeverRoundsAMissAwayAndKeepsNamesText) {
  const std::vector<ModelScore> scores = {
      {.model = "<a>,\"", .observed = 1'000'000, .missed = 1, .predicted = 2'000'000}};
  EXPECT_THAT(ScoresCsv(scores), HasSubstr("\n\"<a>,\"\"\",0.9999,0.5000,,0,"));
  EXPECT_THAT(ModulesCsv(std::vector<std::string>{"=1"}, std::vector{Evaluation{.scores = scores}}),
              HasSubstr("\n\"'=1\",0,0,"));
  const std::string plot = ScoresSvg(scores);
  EXPECT_THAT(plot, HasSubstr(">99.9%<"));
  EXPECT_THAT(plot, HasSubstr(">&lt;a&gt;,"));
  EXPECT_THAT(plot, Not(HasSubstr("nan\"")));
}

}  // namespace
}  // namespace qptr::test
