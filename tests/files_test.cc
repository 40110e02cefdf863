// Compares each file under tests/files with what it expects. Its `run` line is a word and flags:
//
//   lower      the IR after lowering
//   opt        the IR after the passes that its first flag names, as in --passes=A,B
//   legalize   the validated output, as assembly
//   lift       the same, by way of the IR's text, as `qptr lower` and then `qptr lift` give it
//   refuse     the diagnostics of a module that must fail

#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/pipeline.h"
#include "gtest/gtest.h"
#include "io/assembly.h"
#include "qptr/text.h"
#include "qptr/verifier.h"
#include "tests/driver.h"
#include "tests/support/audit.h"
#include "tests/support/golden.h"
#include "tests/support/is_ok.h"

namespace qptr::test {
namespace {

ir::Diagnostics VerifyLowered(Stage stage, const ir::Module& module) {
  if (stage != Stage::kLower) return {};
  for (const ir::Diagnostic& fault : ir::Verify(module)) ADD_FAILURE() << fault.message;
  return {};
}

std::string Lower(std::string_view input, const Options& options) {
  Pipeline pipeline(options, VerifyLowered);
  if (pipeline.LoadBytes(input) && pipeline.Lower()) return ir::PrintModule(pipeline.module());
  ADD_FAILURE() << Describe(pipeline.diagnostics());
  return "";
}

// Gives the diagnostics if a pass fails.
std::string RunPasses(std::string_view input, std::string_view passes, const Options& options) {
  Pipeline pipeline(options, VerifyLowered);
  pipeline.VerifyEachPass();
  EXPECT_TRUE(pipeline.LoadBytes(input)) << Describe(pipeline.diagnostics());
  for (const std::string_view name : absl::StrSplit(passes, ',')) {
    if (pipeline.RunPass(name)) continue;
    EXPECT_NE(pipeline.diagnostics().front().problem, Problem::kInternal);
    EXPECT_NE(pipeline.diagnostics().front().problem, Problem::kOptions);
    return Describe(pipeline.diagnostics());
  }
  return ir::PrintModule(pipeline.module());
}

// `input` is `source`, or what that was lowered to.
Result RunAllStages(std::string_view source, std::string_view input, const Options& options) {
  Pipeline pipeline(options, VerifyLowered);
  pipeline.VerifyEachPass();
  pipeline.LoadBytes(input);
  Result result = pipeline.Finish();
  if (result.ok()) EXPECT_EQ(Audit(source, result.words, options), "");
  return result;
}

std::string Assembly(const Result& result) {
  std::string assembly;
  EXPECT_TRUE(result.ok() && qptr::Disassemble(result.words, assembly).empty())
      << Describe(result.diagnostics);
  return Describe(result.diagnostics) + assembly;
}

std::string Refusal(const Result& result) {
  EXPECT_FALSE(result.ok()) << "the module was not refused";
  return Describe(result.diagnostics);
}

std::string Produce(const GoldenFile& file) {
  if (file.arguments.empty()) {
    ADD_FAILURE() << "the run line is empty";
    return "";
  }
  std::span<const std::string> flags = std::span(file.arguments).subspan(1);
  std::string_view passes = flags.empty() ? std::string_view() : flags.front();
  if (absl::ConsumePrefix(&passes, "--passes=")) flags = flags.subspan(1);
  const absl::StatusOr<Options> options = ParseFlags(flags);
  EXPECT_TRUE(IsOk(options));
  if (!options.ok()) return "";

  const std::string& command = file.arguments.front();
  if (command == "lower") return Lower(file.input, *options);
  if (command == "opt") return RunPasses(file.input, passes, *options);
  if (command == "legalize") return Assembly(RunAllStages(file.input, file.input, *options));
  if (command == "lift")
    return Assembly(RunAllStages(file.input, Lower(file.input, *options), *options));
  if (command == "refuse") return Refusal(RunAllStages(file.input, file.input, *options));
  ADD_FAILURE() << "unknown command " << command;
  return "";
}

}  // namespace
}  // namespace qptr::test

int main(int argc, char** argv) {
  return qptr::test::RunGoldenTests(argc, argv, "tests/files", qptr::test::Produce);
}
